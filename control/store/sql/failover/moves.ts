/** Told that a server is left: with the reason if it failed, without if it still works. */
export type Follower = (failure: string | undefined) => void;

export interface Following<Guide> {
  guide: Guide;
  leave(): void;
}

let warn = (message: string): void => void process.stderr.write(`${message}\n`);

export const logMove = (message: string): void => warn(`Database: ${message}`);

/** Until this is called, moves are written to standard error. */
export function logMovesTo(log: { warn(message: string): void }): void {
  warn = (message) => log.warn(message);
}

/** Lets all pools with the same settings follow one guide, which closes when the last has left. */
export class Guides<Settings, Guide extends { close(): void }> {
  private readonly open = new Map<string, { guide: Guide; followers: Set<Follower> }>();

  constructor(private readonly create: new (settings: Settings, tellAll: Follower) => Guide) {}

  /** `sameness` is what pools must have in common to share a guide. */
  follow(sameness: object, settings: Settings, follower: Follower): Following<Guide> {
    const key = JSON.stringify(sameness);
    const { guide, followers } = this.open.get(key) ?? this.start(settings);
    this.open.set(key, { guide, followers: followers.add(follower) });
    const leave = (): void => {
      if (!followers.delete(follower) || followers.size > 0) return;
      this.open.delete(key);
      guide.close();
    };
    return { guide, leave };
  }

  private start(settings: Settings) {
    const followers = new Set<Follower>();
    const guide = new this.create(settings, (failure) =>
      followers.forEach((tell) => tell(failure)),
    );
    return { guide, followers };
  }
}

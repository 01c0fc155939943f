import { find } from './dom.js';

/** A card's Newer and Older buttons, over a list that only pages towards the old. */
export class Pager {
  /** Where each page after the first began. */
  private trail: string[] = [];
  private next: string | null = null;
  private readonly newer: HTMLElement;
  private readonly older: HTMLElement;

  constructor(card: string, turn: () => void) {
    this.newer = find(`${card} .newer`);
    this.older = find(`${card} .older`);
    this.newer.onclick = () => {
      if (this.trail.pop() === undefined) return;
      this.next = null;
      turn();
    };
    this.older.onclick = () => {
      if (this.next === null) return;
      this.trail.push(this.next);
      this.next = null;
      turn();
    };
  }

  get from(): string | undefined {
    return this.trail.at(-1);
  }

  get pageNumber(): number {
    return this.trail.length + 1;
  }

  rewind(): void {
    this.trail = [];
    this.next = null;
  }

  arrived(next: string | null): void {
    this.next = next;
    // `disabled` would take the keyboard's focus away.
    this.newer.ariaDisabled = String(this.trail.length === 0);
    this.older.ariaDisabled = String(next === null);
  }
}

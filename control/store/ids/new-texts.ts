import { sameHash, type Texts } from './text.js';

/**
 * The texts that writes under way have named, and that are not stored. A transaction adds those whose
 * numbers it has used, so a write that is refused or changes nothing leaves none.
 */
export class NewTexts {
  private readonly offered = new Map<bigint, { text: string; writes: number }>();

  async during<T>(texts: Texts, write: () => Promise<T>): Promise<T> {
    const offers = Array.from(texts, ([id, text]) => {
      const offer = this.offered.get(id) ?? { text, writes: 0 };
      if (offer.text !== text) throw sameHash(text);
      return [id, offer] as const;
    });
    for (const [id, offer] of offers) {
      offer.writes++;
      this.offered.set(id, offer);
    }
    try {
      return await write();
    } finally {
      for (const [id, offer] of offers) if (--offer.writes === 0) this.offered.delete(id);
    }
  }

  /** All, or those of `ids`. Take them before the transaction, which may outlast its requests. */
  now(ids: Iterable<bigint> = this.offered.keys()): Texts {
    const texts = new Map<bigint, string>();
    for (const id of ids) {
      const offer = this.offered.get(id);
      if (offer) texts.set(id, offer.text);
    }
    return texts;
  }
}

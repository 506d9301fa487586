import { ProtocolError } from "./errors.js";

/** The most that may be unacknowledged, in bytes. */
const MAX_BACKLOG = 4 << 20;

/** The numbered frames of one session that the server has yet to acknowledge. */
export class Outbox {
  private held: { number: number; id: number; frame: Uint8Array }[] = [];
  private bytes = 0;
  private acknowledged = 0;
  private readonly flushes: { number: number; resolve: () => void; reject: (why: Error) => void }[] = [];

  get waiting(): readonly { number: number; id: number; frame: Uint8Array }[] {
    return this.held;
  }

  /** Returns the frame's number. */
  add(id: number, frame: Uint8Array): number {
    if (this.bytes + frame.length > MAX_BACKLOG) {
      throw new RangeError(`${MAX_BACKLOG >> 20} MiB are waiting for the server already; send less, or wait for flush()`);
    }
    const number = this.acknowledged + this.held.length + 1;
    this.held.push({ number, id, frame });
    this.bytes += frame.length;
    return number;
  }

  acknowledge(count: number): void {
    const news = count - this.acknowledged;
    if (news < 0 || news > this.held.length) {
      throw new ProtocolError(`the server acknowledges ${count} frames, after ${this.acknowledged} of ${this.acknowledged + this.held.length}`);
    }
    for (const { frame } of this.held.splice(0, news)) this.bytes -= frame.length;
    this.acknowledged = count;
    while (this.flushes[0] && this.flushes[0].number <= count) this.flushes.shift()?.resolve();
  }

  /** Resolves when all that waits now has been acknowledged. */
  flushed(): Promise<void> {
    const number = this.held.at(-1)?.number;
    if (number === undefined) return Promise.resolve();
    return new Promise((resolve, reject) => this.flushes.push({ number, resolve, reject }));
  }

  /** Says that nothing more will be acknowledged. */
  abandon(why: Error): void {
    for (const { reject } of this.flushes.splice(0)) reject(why);
  }
}

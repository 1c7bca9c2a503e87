/**
 * Tells one revision from its neighbours in four digits, which also make a valid weight. Instances carry
 * it there because r-nacos keeps an instance's first metadata whatever is registered later.
 */
export function markOf(revision: number): number {
  return 1000 + (revision % 9000);
}

/**
 * A write that is encoded once and differs each time it is sent. No server can skip it as a repeat,
 * and reading it back shows whether the last acknowledged write is the one that took effect.
 */
export class RevisedRequest {
  sent = 0;
  acknowledged = 0;
  readonly #offset: number;

  /** `template` holds `label` followed by `markOf(0)`. `send` rejects unless the server acknowledges. */
  constructor(
    private readonly template: Buffer,
    label: string,
    private readonly send: (request: Buffer) => Promise<unknown>,
  ) {
    this.#offset = template.indexOf(`${label}${markOf(0)}`) + label.length;
  }

  readonly write = async (): Promise<void> => {
    const revision = ++this.sent;
    const request = Buffer.from(this.template);
    request.write(String(markOf(revision)), this.#offset, "latin1");
    await this.send(request);
    this.acknowledged = revision;
  };
}

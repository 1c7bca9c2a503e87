import { acceptance } from "./accepted.js";
import { differences, isSuccess } from "./compare.js";
import { Player } from "./player.js";

/** An acceptor refuses a fourth archive in progress. */
export const AT_ONCE_ON_MUSTER = 3;

/** Like `Promise.all` over `map`, with only so many under way. */
export async function mapAtMost(count, items, work) {
  const results = [];
  const queue = items.entries();
  await Promise.all(
    Array.from({ length: count }, async () => {
      for (const [at, item] of queue) results[at] = await work(item);
    }),
  );
  return results;
}

/** Plays a sequence to the reference. It waits after each write, so that what it keeps is the settled state. */
export async function record(target, sequence, lagMs) {
  const player = new Player(target, lagMs);
  const replies = [];
  try {
    for (const step of sequence.steps) replies.push(await player.play(step));
  } finally {
    await player.close();
  }
  return { ...sequence, major: target.major, replies };
}

/** After a write that only one side made, the two hold different states. */
function diverges({ field, nacos, muster }, next) {
  return field === "outcome" && isSuccess(nacos) !== isSuccess(muster) && next?.call === "settle";
}

/**
 * Plays a recording to the candidate, which must show each write at once: only pushes are
 * waited for. Yields the number of replies compared and every difference, with the
 * entry that accepts it if there is one.
 */
export async function check(target, recording, patienceMs) {
  const { name, major, steps, replies, independent } = recording;
  const player = new Player(target, 0);
  const found = [];
  let compared = 0;
  try {
    for (const [at, step] of steps.entries()) {
      const judge = (reply) =>
        differences(step, replies[at], reply).map((difference) => {
          const placed = { ...difference, sequence: name, major, at, step, reply };
          return { ...placed, accepted: acceptance(placed) };
        });
      const deadline = performance.now() + patienceMs;
      const enough = (reply) =>
        judge(reply).every(({ accepted }) => accepted) || performance.now() > deadline;
      const reply = await player.play(step, enough);
      const judged = judge(reply);
      found.push(...judged);
      compared += Number(reply !== null);
      if (!independent && judged.some((difference) => diverges(difference, steps[at + 1]))) break;
    }
  } finally {
    await player.close();
  }
  return { compared, found };
}

export function describe({ sequence, at, step, field, nacos, muster }) {
  const shown = (value) => JSON.stringify(value)?.slice(0, 300) ?? "absent";
  return `${sequence}, step ${at}: ${step.call} ${shown(step.with ?? step.on)}\n  ${field}\n    Nacos:  ${shown(nacos)}\n    Muster: ${shown(muster)}`;
}

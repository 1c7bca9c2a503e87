import * as assert from "uvu/assert";
import { eventually } from "../../support/eventually.js";
import { source } from "./builds.js";
import { compiled, jarsOf, javaCommand } from "./java.js";
import { LineProcess } from "./line-process.js";

const START_TIMEOUT_MS = 180_000;

/** Starts the Java applications of one folder, and ends them. `java/Harness.java` is the other end. */
export class Apps {
  #started = [];

  static async build(folder, mainClass, generated = []) {
    const jars = await jarsOf(folder, source(`${folder}/pom.xml`));
    const sources = [source("java/Harness.java"), source(`${folder}/${mainClass}.java`), ...generated];
    return new Apps(mainClass, await compiled(`${folder}-classes`, sources, jars));
  }

  constructor(mainClass, classPath) {
    Object.assign(this, { mainClass, classPath });
  }

  async start(label, properties) {
    const { mainClass, classPath } = this;
    const app = await LineProcess.start(label, (home) =>
      javaCommand({ home, classPath, mainClass, properties: { label, ...properties } }),
    );
    this.#started.push(app);
    await app.call({ method: "start" }, START_TIMEOUT_MS);
    return app;
  }

  killAll() {
    return Promise.all(this.#started.splice(0).map((app) => app.kill()));
  }
}

/** Has a consumer call its provider until it ends, and follows the outcomes. */
export async function keepCalling(consumer) {
  const { name, events } = consumer.listener();
  await consumer.call({ method: "keep calling", listener: name });
  const assertNoneFailed = () => {
    const failures = events.filter(({ failure }) => failure);
    assert.is(
      failures.length,
      0,
      `${failures.length} of ${events.length} calls failed: ${failures[0]?.failure}`,
    );
  };

  return {
    assertNoneFailed,
    /** Waits for `count` new answers in a row that pass `check`, which is given them all. No call may have failed. */
    async settle(check, count = 20) {
      const before = events.length;
      try {
        await eventually(() => {
          const latest = events.slice(before).slice(-count);
          assert.is(latest.length, count, `${consumer.title} has stopped calling`);
          check(latest.map(({ answer }) => answer));
        }, 60_000);
      } finally {
        assertNoneFailed();
      }
    },
  };
}

/** A check that the answers are these, and that each one occurs. */
export function exactly(...expected) {
  return (answers) => assert.equal([...new Set(answers)].sort(), expected.sort());
}

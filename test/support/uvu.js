import { suite as plainSuite } from "uvu";

function shown(hook) {
  return async (context) => {
    try {
      await hook(context);
    } catch (error) {
      console.error("A hook failed:", error);
      process.once("exit", () => {
        process.exitCode = 1;
      });
      throw error;
    }
  };
}

/** uvu's `suite`, except that a failing `before` or `after.each` hook, which uvu swallows, is shown and fails the file. */
export function suite(name, context) {
  const test = plainSuite(name, context);
  const { before } = test;
  const afterEach = test.after.each;
  test.before = Object.assign((hook) => before(shown(hook)), { each: before.each });
  test.after.each = (hook) => afterEach(shown(hook));
  return test;
}

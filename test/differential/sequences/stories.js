import { ACCOUNT_STORIES } from "./account-stories.js";
import { CONFIG_STORIES } from "./config-stories.js";
import { NAMING_STORIES } from "./naming-stories.js";
import { SERVER_STORIES } from "./server-stories.js";

const STORIES = { ...NAMING_STORIES, ...CONFIG_STORIES, ...ACCOUNT_STORIES, ...SERVER_STORIES };

/** Fixed sequences, for what a random walk does not reach. One that a version lacks yields no steps. */
export function stories(versions) {
  return versions.flatMap((version) =>
    Object.entries(STORIES)
      .map(([title, story]) => ({ name: `${title} (v${version})`, steps: story(version), independent: true }))
      .filter(({ steps }) => steps),
  );
}

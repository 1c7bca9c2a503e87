// Preloaded into every thread of a node: its wall clock runs TEST_CLOCK_BEHIND_MS behind.
const { now } = Date;
Date.now = () => now() - Number(process.env.TEST_CLOCK_BEHIND_MS);

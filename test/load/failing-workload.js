export default {
  summary: "one lane of two fails, and so do the read-back and the clean-up",
  once: true,
  async prepare(shard) {
    const failWith = (message) => () => Promise.reject(new Error(message));
    shard.defer(failWith("stuck"));
    return { lanes: [async () => {}, failWith("refused")], verify: failWith("missing") };
  },
};

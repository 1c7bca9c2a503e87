export const CLUSTER_SETTINGS = {};

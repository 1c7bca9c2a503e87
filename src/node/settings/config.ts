export const CONFIG_SETTINGS = {};

export const ACCESS_SETTINGS = {};

export const HTTP_SETTINGS = {};

export const programConfigFields = {};

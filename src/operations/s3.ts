export const s3Operations = {};

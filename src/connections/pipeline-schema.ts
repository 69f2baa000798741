export const pipelineConfigFields = {};

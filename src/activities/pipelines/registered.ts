export type TaskTypeOptions = Record<never, never>;

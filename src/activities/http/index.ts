export { httpToObject, planHttpToObject } from './http-to-object.js';

export { mapFiles } from './map-files.js';

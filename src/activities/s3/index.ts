export { removeUpload } from './uploads.js';

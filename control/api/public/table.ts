// Every public route. Reading the table needs no database: a handler is given its parts when called.
import { idListRoutes } from './id-lists.js';

export const publicRoutes = [...idListRoutes];

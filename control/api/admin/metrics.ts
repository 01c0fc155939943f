import { Router } from 'express';
import { METRICS_TYPE, type Metrics } from '../../ops/metrics/metrics.js';

export function metricsRoutes(metrics: Metrics): Router {
  return Router().get('/metrics', async (_request, response) => {
    const text = await metrics.text();
    response.writeHead(200, { 'Content-Type': METRICS_TYPE, 'Cache-Control': 'no-cache' });
    response.end(text);
  });
}

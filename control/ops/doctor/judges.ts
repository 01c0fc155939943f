// What each fact means for an operator. Nothing here asks a server.
import type { BrokerReport } from '../../delivery/broker/broker.js';
import type { CacheNode } from '../../store/cache/nodes/state.js';
import type { QueueReport } from '../../delivery/fanout/queue.js';
import type { KeysReport } from '../../store/provider/provider.js';
import { FEATURES, type Feature, type Shedding } from '../../store/sites/shedding.js';
import { failed, fine, warning, type Finding } from './check.js';

const OLDEST = { 'Node.js': '20.19', MariaDB: '10.11', MySQL: '8.0', memcached: '1.6' };
const LONGEST_LAG_SECONDS = 60;

export function judgeVersion(program: keyof typeof OLDEST, version: string): Finding {
  const oldest = OLDEST[program];
  return /^\d/.test(version) && version.localeCompare(oldest, 'en', { numeric: true }) >= 0
    ? fine(`${program} ${version}`)
    : failed(`${program} ${version} is not supported`, `Use ${program} ${oldest} or later.`);
}

export function judgeSchema(found: number, known: number): Finding {
  if (found === known) return fine(`version ${found}`);
  return failed(
    `the database has version ${found}, and this service is made for ${known}`,
    found > known ? 'Upgrade this service.' : 'Run `skein migrate`.',
  );
}

export function judgeDurability(flush: number, binlog: boolean, syncBinlog: number): Finding {
  if (flush !== 1) {
    return failed(
      `innodb_flush_log_at_trx_commit is ${flush}, so a crash can lose acknowledged writes`,
      'Set innodb_flush_log_at_trx_commit = 1.',
    );
  }
  if (binlog && syncBinlog !== 1) {
    return warning(
      `sync_binlog is ${syncBinlog}, so a crash can leave writes out of the binary log`,
      'Set sync_binlog = 1.',
    );
  }
  return fine('every commit is flushed to disk');
}

export function judgeProvider({ setting, keys, fault }: KeysReport): Finding {
  if (fault === undefined) return fine(`${setting} gives keys for signatures: ${keys}`);
  const meanwhile = keys > 0 ? `Known keys still in use: ${keys}` : 'No key is known';
  return failed(
    `${setting}: ${fault}. ${meanwhile}`,
    "See that it names the provider's public keys, and that this service can read them there.",
  );
}

const REBUILD = 'Build nginx with the module of this version of Skein, and restart it.';

export function judgePolling(formats: number[], withinMs: number, outdated = false): Finding {
  if (outdated) {
    return failed('a module is older than the service, and hands every page over', REBUILD);
  }
  if (formats.length > 0) return fine('the module reaches this service');
  return failed(
    `no module has polled this service in ${withinMs / 1000} s`,
    "Start nginx, and check that skein_control names this service's trust.port.",
  );
}

export function judgeFormats(formats: number[], own: number): Finding {
  const others = formats.filter((format) => format !== own);
  if (others.length === 0) return fine(`the module and the service both use format ${own}`);
  return failed(
    `a module reads cache format ${others.join(' and ')}, but the service writes ${own}`,
    REBUILD,
  );
}

export const judgeNode = ({ status }: CacheNode): Finding =>
  status === 'in'
    ? fine('answers, and is read')
    : failed(
        'answers this service, but is out',
        'It returns by itself once every service and worker can reach it. Check their logs.',
      );

export function judgeQueue(queue: QueueReport): Finding {
  const { notifications, lagSeconds, paused, error } = queue;
  const events = queue.pending - notifications;
  const detail =
    `${events} events to fan out, ${notifications} for notifications, ` +
    `${lagSeconds.toFixed(1)} s behind`;
  const late = lagSeconds > LONGEST_LAG_SECONDS;
  // Neither a pause nor fan-out's error holds the notifier.
  if (late && events === 0) {
    return failed(
      detail,
      "See that a `skein worker` or a service with fanout.enabled runs at the primary's site, and read its log.",
    );
  }
  if (paused) {
    return (late ? failed : warning)(`paused: ${detail}`, 'Resume it: POST /admin/queue/resume.');
  }
  if (error !== null && events > 0) {
    return failed(`${detail}: ${error}`, 'Mend that cause, then POST /admin/queue/retry.');
  }
  return late
    ? failed(detail, 'See that a `skein worker` runs, or a service with fanout.enabled.')
    : fine(detail);
}

export function judgeWorkers(workers: readonly string[], hasStopped: boolean): Finding {
  const remedy =
    'Start a `skein worker`, or a service with fanout.enabled. If one runs, its log says why it cannot write.';
  if (hasStopped) return failed('no process does fan-out, so no new post reaches a home', remedy);
  return workers.length === 0
    ? warning('no process has joined fan-out yet', remedy)
    : fine(`fan-out is done by ${workers.join(', ')}`);
}

const WHILE_SHED: Record<Feature, string> = {
  fullPosts: 'whole posts that nginx lacks get 503',
  hub: 'the hub takes and delivers nothing',
  writes: 'every write gets 503',
};

export function judgeShedding(shed: Pick<Shedding, 'has' | 'onlyHere'>): Finding {
  const off = FEATURES.filter((feature) => shed.has(feature));
  const details = off.map((feature) => `${feature} is shed: ${WHILE_SHED[feature]}`);
  if (shed.onlyHere.length > 0) {
    return warning(
      [...details, `only this process knows of the change to ${shed.onlyHere.join(' and ')}`].join(
        '; ',
      ),
      'It is stored once the database answers. Until then, send it to each service.',
    );
  }
  if (off.length === 0) return fine('nothing is shed');
  const restoring = JSON.stringify(Object.fromEntries(off.map((feature) => [feature, false])));
  return warning(
    details.join('; '),
    `Restore it once the load allows: PUT /admin/shedding with ${restoring}.`,
  );
}

export function judgeBroker({ state, queue, depth, workers, unreadable }: BrokerReport): Finding {
  if (state === 'full') {
    return failed('its queue is full', 'See that workers run, and that the database takes writes.');
  }
  if (state !== 'up') {
    return failed(
      `it is ${state}`,
      "Check RabbitMQ, its alarms, broker.url and the service's log.",
    );
  }
  if (depth === null) return warning('it does not report its queues', "See RabbitMQ's load.");
  if (workers === 0) {
    return failed('no worker stores its posts', 'Run skein worker, or set broker.consume.');
  }
  return unreadable
    ? warning(`${unreadable} messages could not be read`, 'Upgrade the workers, and see their log.')
    : fine(`${depth} requests wait in ${queue}`);
}

export function judgeOldQueue(name: string, depth: number, drainQueue?: string): Finding {
  const detail = `${depth} requests wait there, and name no database`;
  return warning(
    detail,
    name === drainQueue
      ? 'Workers store them first. If the number does not fall, see their log.'
      : `If only this database ever used that queue, give the workers broker.drainQueue=${name}.`,
  );
}

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'amqplib';
import { Child } from '../../../dist/cli/stack/child.js';
import { exchange, freePort } from '../../../dist/cli/stack/ports.js';
import { signalGroup } from '../../../dist/cli/stack/process-group.js';
import { findProgram, isExecutable } from '../../../dist/cli/stack/programs.js';
import { scratchDirectory } from '../../harness/scratch.js';

// The one on Debian's PATH switches to the system's user and directories.
const DEBIAN_SERVER = '/usr/lib/rabbitmq/bin/rabbitmq-server';
const LOOPBACK = '127.0.0.1';
const EPMD_NAMES_REQUEST = '\x00\x01n';

export const PASSWORD = 'never-in-a-log';

/** A RabbitMQ with its own directory, epmd and loopback ports, stopped at teardown. */
export async function startRabbit(t) {
  const rabbit = new Rabbit(await freePort(), await freePort(), await freePort());
  const abandon = () => rabbit.abandon();
  process.on('exit', abandon);
  t.teardown(() => rabbit.end().then(() => process.off('exit', abandon)));
  await rabbit.start();
  return rabbit;
}

class Rabbit {
  #dir = join(scratchDirectory(), 'rabbit');
  #ports;
  #epmd;
  #server;

  constructor(amqp, epmd, distribution) {
    this.#ports = { amqp, epmd, distribution };
    this.url = `amqp://skein:${PASSWORD}@${LOOPBACK}:${amqp}`;
    mkdirSync(this.#dir, { recursive: true });
  }

  /** `config` is more lines of rabbitmq.conf. */
  async start(config = []) {
    const lines = [
      `listeners.tcp.1 = ${LOOPBACK}:${this.#ports.amqp}`,
      'default_user = skein',
      `default_pass = ${PASSWORD}`,
      ...config,
    ];
    writeFileSync(join(this.#dir, 'rabbitmq.conf'), `${lines.join('\n')}\n`);
    if (!this.#epmd) await this.#startEpmd();
    this.#server = this.#child('rabbitmq', {
      command: isExecutable(DEBIAN_SERVER)
        ? DEBIAN_SERVER
        : findProgram(['rabbitmq-server'], 'rabbitmq-server'),
      args: [],
      probe: () => this.withChannel(() => {}),
    });
    await this.#server.start();
  }

  /** With SIGKILL. It stays down until `start`. */
  async kill() {
    this.#server?.kill();
    await this.#server?.stop();
  }

  freeze = () => signalGroup(this.#server.pid, 'SIGSTOP');
  thaw = () => signalGroup(this.#server.pid, 'SIGCONT');

  async withChannel(work) {
    const connection = await connect(this.url);
    connection.on('error', () => {});
    try {
      return await work(await connection.createConfirmChannel());
    } finally {
      await connection.close();
    }
  }

  quorumConfigs() {
    const data = join(this.#dir, 'data');
    return readdirSync(data, { recursive: true })
      .filter((path) => /\/quorum\/.*\/config$/.test(path))
      .map((path) => readFileSync(join(data, path), 'utf8'));
  }

  async end() {
    await this.kill();
    await this.#epmd?.stop();
  }

  abandon() {
    this.#server?.kill();
    this.#epmd?.kill();
  }

  /** RabbitMQ would otherwise start one as a daemon, which outlives it. */
  #startEpmd() {
    const port = this.#ports.epmd;
    this.#epmd = this.#child('epmd', {
      command: findProgram(['epmd'], 'rabbitmq-server'),
      args: ['-address', LOOPBACK, '-port', String(port)],
      probe: () => exchange({ host: LOOPBACK, port }, EPMD_NAMES_REQUEST),
    });
    return this.#epmd.start();
  }

  #child(name, spec) {
    const file = (path) => join(this.#dir, path);
    const env = {
      PATH: process.env.PATH,
      LANG: 'C.UTF-8',
      HOME: this.#dir,
      ERL_CRASH_DUMP_SECONDS: '0',
      ERL_EPMD_ADDRESS: LOOPBACK,
      ERL_EPMD_PORT: String(this.#ports.epmd),
      ERL_AFLAGS:
        '-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none',
      RABBITMQ_NODENAME: 'skein@localhost',
      RABBITMQ_DIST_PORT: String(this.#ports.distribution),
      RABBITMQ_CONF_ENV_FILE: file('rabbitmq-env.conf'),
      RABBITMQ_CONFIG_FILE: file('rabbitmq.conf'),
      RABBITMQ_ADVANCED_CONFIG_FILE: file('advanced.config'),
      RABBITMQ_ENABLED_PLUGINS_FILE: file('enabled_plugins'),
      RABBITMQ_MNESIA_BASE: file('data'),
      RABBITMQ_LOG_BASE: file('log'),
    };
    const limits = { readySeconds: 120, stopSignal: 'SIGKILL', stopSeconds: 5 };
    return new Child({ name, env, log: file(`${name}.log`), ...limits, ...spec });
  }
}

// Each host is a network namespace, joined by a veth pair to the test's own, which routes between
// them. None has a name or a link to the machine's network, and each ends with its last process.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { until } from '../../harness/until.js';

const SUBNET = '10.0.0.0/24';
const ROUTER = '10.0.0.1';
/** A cut routes packets to this device, which loses them. Neither end is told. */
const SINK = 'skein-sink';
const SINK_TABLE = 9;
const BECOME_ROUTER = `
  echo 1 >/proc/sys/net/ipv4/ip_forward
  for each in all default; do echo 0 >/proc/sys/net/ipv4/conf/$each/rp_filter; done
  ip link set lo up
  ip link add name ${SINK} type veth peer name drain
  ip link set drain up
  ip link set ${SINK} arp off addrgenmode none
  ip link set ${SINK} up
  ip route add ${SUBNET} dev ${SINK} table ${SINK_TABLE}
  exec setpriv --pdeathsig TERM "$@"`;

/** Undefined where there is no sink. */
function packetsLost() {
  const rows = readFileSync('/proc/net/dev', 'latin1').split('\n');
  const sent = rows.map((row) => row.trim().split(/\s+/)).find(([name]) => name === `${SINK}:`);
  return sent && Number(sent[10]);
}

export const hasOwnNamespace = () => packetsLost() !== undefined;

/** Runs this program again as the router, and exits as it does. If it cannot, gives the reason. */
export async function rerunInNamespace() {
  const rights = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const asRouter = [...rights, '--net', 'sh', '-ec', BECOME_ROUTER, 'sh'];
  const tryRule = ['nsenter', '--net=/proc/self/ns/net', 'ip', 'rule', 'add', 'table', '1'];
  const { status, error, stderr } = spawnSync('unshare', [...asRouter, ...tryRule]);
  if (status !== 0) return error?.message ?? String(stderr).split('\n')[0];

  const program = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  // Detached, so that however this process is killed, that one lives to end its servers.
  const router = spawn('unshare', [...asRouter, ...program], { stdio: 'inherit', detached: true });
  const [code] = await once(router, 'exit');
  process.exit(code ?? 1);
}

async function configure(commands, prefix = []) {
  const [program, ...args] = [...prefix, 'ip', '-batch', '-'];
  const running = promisify(execFile)(program, args);
  // The exit status tells of a failure.
  running.child.stdin.on('error', () => {}).end(`${commands.join('\n')}\n`);
  await running;
}

let lastHost = 1;

export class Namespaces {
  cutsAnyLink = true;

  constructor(t) {
    this.t = t;
  }

  async addHost() {
    const [device, ip] = [`host${++lastHost}`, `10.0.0.${lastHost}`];
    // It keeps the namespace while a server restarts, and ends when this process's pipe closes.
    const holder = spawn('unshare', ['--net', 'sh', '-c', 'echo; exec cat']);
    this.t.teardown(() => void holder.stdin.end());
    await once(holder.stdout, 'readable');
    const enter = `--net=/proc/${holder.pid}/ns/net`;
    await configure([
      `link add name ${device} type veth peer name eth0 netns ${holder.pid}`,
      `address add ${ROUTER} peer ${ip} dev ${device}`,
      `link set ${device} up`,
    ]);
    await configure(
      [
        'link set lo up',
        `address add ${ip} peer ${ROUTER} dev eth0`,
        'link set eth0 up',
        `route add ${SUBNET} via ${ROUTER}`,
      ],
      ['nsenter', enter],
    );
    const wrap = (spec) => ({
      ...spec,
      command: 'nsenter',
      args: [enter, spec.command, ...spec.args],
    });
    return { ip, wrap };
  }

  route(server, port) {
    return `${server.ip}:${port}`;
  }

  async cut(clients, servers, { hold }) {
    const ways = clients.flatMap((client) =>
      servers.flatMap(({ ip }) => [`from ${client.ip} to ${ip}`, `from ${ip} to ${client.ip}`]),
    );
    const rules = (verb) => configure(ways.map((way) => `rule ${verb} ${way} table ${SINK_TABLE}`));
    const before = packetsLost();
    await rules('add');
    try {
      await until(() => packetsLost() > before, 'the cut to meet some traffic');
      await hold();
    } finally {
      await rules('delete');
    }
  }
}

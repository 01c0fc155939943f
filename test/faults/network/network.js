// Hosts, and the links between them. A network has:
//   addHost()                    gives {ip, wrap(spec)}, where `wrap` makes a child run on that host
//   route(server, port, client)  gives the address by which `client`, or else every host, reaches
//                                the port. What goes that way can be cut
//   cut(clients, servers, scene) parts two groups of hosts for as long as `scene.hold()` takes
//   cutsAnyLink                  whether a cut also stops what takes no route
// Whoever starts a process on a host sets the host's `child`.
import { hasOwnNamespace, Namespaces, rerunInNamespace } from './namespaces.js';
import { Relays } from './relays.js';

/**
 * To be called first, since the program starts anew in a namespace if it may.
 * Gives the choice in words.
 */
export async function chooseNetwork() {
  if (hasOwnNamespace()) return 'in network namespaces';
  const why = process.env.SKEIN_TEST_RELAYS ? 'as asked' : await rerunInNamespace();
  return `behind relays (${why})`;
}

export const startNetwork = (t) => (hasOwnNamespace() ? new Namespaces(t) : new Relays(t));

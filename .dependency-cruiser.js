// The groups of control/, from the top down (docs/internals/architecture.md). Imports of types count too.
const DOWNWARD =
  'cli service.ts engine.ts wiring.ts api ops maintenance delivery social store base'.split(' ');
// These run in a browser as well.
const APART = '(client|dashboard)';

const within = (groups) => `^control/(${groups.join('|')})(/|$)`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    rule('no-cycles', {}, { circular: true }),
    ...DOWNWARD.map((group, index) =>
      rule(
        'only-downward',
        { path: within([group]) },
        { path: '^control/', pathNot: within([...DOWNWARD.slice(index), 'client']) },
      ),
    ),
    rule('stands-apart', { path: '^control/client/' }, { pathNot: '^control/client/' }),
    rule(
      'loads-only-what-is-served',
      { path: '^control/dashboard/' },
      { pathNot: '^control/dashboard/|/chartist/', dependencyTypesNot: ['type-only'] },
    ),
    rule('in-no-group', { pathNot: within([...DOWNWARD, APART]) }, {}),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: '^(?!control/)' } },
};

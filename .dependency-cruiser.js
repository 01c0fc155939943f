// The groups of control/, from the top down (docs/internals/architecture.md). Imports of types count too.
const DOWNWARD = 'cli service.ts engine.ts api ops maintenance delivery social store base'.split(
  ' ',
);
// These run in a browser as well, where the only package is the one that the admin port serves.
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
    rule('stands-apart', { path: `^control/${APART}/` }, { pathNot: '^control/$1/|/chartist/' }),
    rule('in-no-group', { pathNot: within([...DOWNWARD, APART]) }, {}),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: '^(?!control/)' } },
};

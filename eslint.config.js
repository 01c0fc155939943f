import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const unused = { argsIgnorePattern: '^_', ignoreRestSiblings: true };

// The folders of control/, from the top layer down (docs/architecture.md). Each may import values
// only from those after it. Types may come from anywhere.
const DOWNWARD = `
  cli stack service.ts admin openapi explorer http nginx doctor metrics
  engine.ts broker stream import export verify warming accounts hub feeds
  fanout timelines posts users graph jobs
  sites lists changes cache sql
  settings outbound concurrency native errors.ts
`
  .trim()
  .split(/\s+/);

function importsOnlyDownward(part, index) {
  const allowed = DOWNWARD.slice(index);
  const barred = readdirSync(`${import.meta.dirname}/control`)
    .filter((name) => !allowed.includes(name))
    .map((name) => (name.endsWith('.ts') ? name.replace('.ts', '\\.js') : `${name}/`));
  const isFile = part.endsWith('.ts');
  const pattern = {
    regex: `^${isFile ? '\\./' : '(\\.\\./)+'}(${barred.join('|')})`,
    allowTypeImports: true,
    message: `It does not come after ${part} in DOWNWARD, in eslint.config.js.`,
  };
  return {
    files: [isFile ? `control/${part}` : `control/${part}/**/*.ts`],
    rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] },
  };
}

// tap's partial and loose assertions take [] for any array, 1 for '1', and undefined for any text.
const callOf = (names) =>
  `CallExpression[callee.object.name='t'][callee.property.name=/^(${names})$/]`;
const LOOSE_ASSERTIONS = [
  callOf('same|notSame|has|hasStrict|notHas|notHasStrict|notMatch|match.+|notMatch.+|pass'),
  `${callOf('match')}:not([arguments.1.regex])`,
  `${callOf('throws|rejects')}[arguments.1.type=/^(Object|Array)Expression$/]`,
  `${callOf('throws|rejects')}[arguments.length<2]`,
].map((selector) => ({
  selector,
  message: 'This can pass on a wrong value. Use t.equal, t.strictSame or test/harness/assert.js.',
}));

export default defineConfig(
  globalIgnores(['build/', 'dist/', 'native/build/', '.skein/', '.tap/']),
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ['error', 'smart'],
      'max-lines': ['error', 400],
      'no-unused-vars': ['error', unused],
      'prefer-const': 'error',
    },
  },
  {
    files: ['test/**'],
    rules: {
      'no-restricted-syntax': ['error', ...LOOSE_ASSERTIONS],
      'no-restricted-imports': ['error', 'assert', 'node:assert'],
    },
  },
  // These hand functions to a browser.
  { files: ['test/browser/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      'no-unused-vars': 'off',
      '@typescript-eslint/no-unused-vars': ['error', unused],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  DOWNWARD.map(importsOnlyDownward),
);

import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const unused = { argsIgnorePattern: '^_', ignoreRestSiblings: true };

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
  {
    files: ['test/{dashboard,client}/*.slow.js', 'test/harness/chromium.js'],
    languageOptions: { globals: globals.browser },
  },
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
);

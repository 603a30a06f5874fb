import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, sourceType: 'module', globals: globals.nodeBuiltin },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 110 }],
      'max-lines': ['error', { max: 499 }],
      'max-lines-per-function': ['error', { max: 59 }],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { files: ['**/page/*.js'], languageOptions: { globals: globals.browser } },
  {
    // The package also runs in browsers, so only globals common to browsers and Node are allowed.
    files: ['js/*.js'],
    languageOptions: {
      globals: {
        ...Object.fromEntries(Object.keys(globals.nodeBuiltin).map((name) => [name, 'off'])),
        ...globals['shared-node-browser'],
      },
    },
  },
];

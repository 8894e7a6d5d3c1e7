# For the script of the HTML pages.
extends: eslint:recommended
env:
  browser: true
  es6: true
parserOptions:
  ecmaVersion: 2019
rules:
  eqeqeq: error
  max-len: [error, 100]
  max-lines-per-function: [error, 80]
  no-eval: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, double]
  semi: error
  strict: [error, global]
  # Text must stay text, and no number may depend on the locale.
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: toLocaleString

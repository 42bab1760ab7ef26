version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt

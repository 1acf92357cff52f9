version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, revive, unconvert, unparam]
  settings:
    # A folder may import only those after it in: cmd, harness, results, gpu, shaders, cpuref, scenes.
    depguard:
      rules:
        harness:
          list-mode: lax
          files: ['${config-path}/harness/**']
          deny:
            - {pkg: example.com/rtbench/cmd, desc: imports point down}
        results:
          list-mode: lax
          files: ['${config-path}/results/**']
          deny:
            - {pkg: example.com/rtbench/cmd, desc: imports point down}
            - {pkg: example.com/rtbench/harness, desc: imports point down}
        gpu:
          list-mode: lax
          files: ['${config-path}/gpu/**']
          deny:
            - {pkg: example.com/rtbench/cmd, desc: imports point down}
            - {pkg: example.com/rtbench/harness, desc: imports point down}
            - {pkg: example.com/rtbench/results, desc: imports point down}
        shaders:
          list-mode: lax
          files: ['${config-path}/shaders/**']
          deny:
            - {pkg: example.com/rtbench/cmd, desc: imports point down}
            - {pkg: example.com/rtbench/harness, desc: imports point down}
            - {pkg: example.com/rtbench/results, desc: imports point down}
            - {pkg: example.com/rtbench/gpu, desc: imports point down}
        cpuref:
          list-mode: lax
          files: ['${config-path}/cpuref/**']
          deny:
            - {pkg: example.com/rtbench/cmd, desc: imports point down}
            - {pkg: example.com/rtbench/harness, desc: imports point down}
            - {pkg: example.com/rtbench/results, desc: imports point down}
            - {pkg: example.com/rtbench/gpu, desc: imports point down}
            - {pkg: example.com/rtbench/shaders, desc: imports point down}
        scenes:
          list-mode: lax
          files: ['${config-path}/scenes/**']
          deny:
            - {pkg: example.com/rtbench/cmd, desc: imports point down}
            - {pkg: example.com/rtbench/harness, desc: imports point down}
            - {pkg: example.com/rtbench/results, desc: imports point down}
            - {pkg: example.com/rtbench/gpu, desc: imports point down}
            - {pkg: example.com/rtbench/shaders, desc: imports point down}
            - {pkg: example.com/rtbench/cpuref, desc: imports point down}
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]
    rules:
      # avo is written to be dot-imported, so that the generator reads as assembly.
      - {path: avogen/, text: dot.imports}
      # This is in code that cgo writes.
      - {path: embree/, text: dupSubExpr}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

version: "2"
run:
  build-tags: [postgres, proxies, guests, browser, clients]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, copyloopvar]
  settings:
    misspell:
      ignore-rules: [cancelled, behaviour]
    depguard:
      rules:
        sdk-and-maps:
          files: ["${base-path}/sdk/**", "${base-path}/maps/**", "${base-path}/internal/**"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine, desc: sdk and maps stand alone}
            - {pkg: github.com/hotbay-engine/hotbay/plugins, desc: sdk and maps stand alone}
            - {pkg: github.com/hotbay-engine/hotbay/modules, desc: sdk and maps stand alone}
        sdk:
          files: ["${base-path}/sdk/**"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/maps, desc: sdk stands alone}
        maps:
          files: ["${base-path}/maps/**"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/sdk, desc: maps stands alone}
        plugins:
          files: ["${base-path}/plugins/**"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine, desc: plugins imports only sdk}
            - {pkg: github.com/hotbay-engine/hotbay/maps, desc: plugins imports only sdk}
            - {pkg: github.com/hotbay-engine/hotbay/modules, desc: plugins imports only sdk}
        engine:
          files: ["${base-path}/engine/**"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/modules, desc: no game rule lives in the engine}
            - {pkg: github.com/hotbay-engine/hotbay/cmd, desc: commands import the engine}
        scene:
          files: ["${base-path}/engine/internal/scene/**", "!$test"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine, desc: scene imports none of its siblings}
        modules:
          files: ["${base-path}/modules/**", "!$test"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine, desc: a module imports only sdk}
            - {pkg: github.com/hotbay-engine/hotbay/plugins, desc: a module imports only sdk}
            - {pkg: github.com/hotbay-engine/hotbay/maps, desc: a module imports only sdk}
            - {pkg: github.com/hotbay-engine/hotbay/internal, desc: a module imports only sdk}
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]

version: "2"
run:
  build-tags: [postgres, proxies, guests, browser, clients, recast]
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
        parts:
          files:
            - ${base-path}/engine/internal/{entity,saved,seat,attr,ground,crowd,crew,space,history,index,fold,group,ledger,amend,mention,view,mind,timer,txn,request,world,loan,module,host,inspect}/**
          list-mode: lax
          allow: &parts
            - github.com/hotbay-engine/hotbay/engine/internal/entity
            - github.com/hotbay-engine/hotbay/engine/internal/saved
            - github.com/hotbay-engine/hotbay/engine/internal/seat
            - github.com/hotbay-engine/hotbay/engine/internal/attr
            - github.com/hotbay-engine/hotbay/engine/internal/ground
            - github.com/hotbay-engine/hotbay/engine/internal/crowd
            - github.com/hotbay-engine/hotbay/engine/internal/crew
            - github.com/hotbay-engine/hotbay/engine/internal/space
            - github.com/hotbay-engine/hotbay/engine/internal/history
            - github.com/hotbay-engine/hotbay/engine/internal/index
            - github.com/hotbay-engine/hotbay/engine/internal/fold
            - github.com/hotbay-engine/hotbay/engine/internal/ledger
            - github.com/hotbay-engine/hotbay/engine/internal/amend
            - github.com/hotbay-engine/hotbay/engine/internal/mention
            - github.com/hotbay-engine/hotbay/engine/internal/view
            - github.com/hotbay-engine/hotbay/engine/internal/mind
            - github.com/hotbay-engine/hotbay/engine/internal/timer
            - github.com/hotbay-engine/hotbay/engine/internal/txn
            - github.com/hotbay-engine/hotbay/engine/internal/request
            - github.com/hotbay-engine/hotbay/engine/internal/world
            - github.com/hotbay-engine/hotbay/engine/internal/loan
            - github.com/hotbay-engine/hotbay/engine/internal/module
            - github.com/hotbay-engine/hotbay/engine/internal/host
            - github.com/hotbay-engine/hotbay/engine/internal/inspect
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine, desc: a part of a scene imports only other parts}
        scene:
          files: ["${base-path}/engine/internal/scene/**"]
          list-mode: lax
          allow: *parts
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine, desc: the scene imports only its parts}
        runtimes:
          files: ["${base-path}/engine/internal/{entity,saved,seat,attr,ground,crowd,crew,space,history,index,fold,group,ledger,amend,mention,view,mind,timer,txn,request,world,loan,gateway}/**"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/plugins, desc: only module and host know the runtimes}
            - {pkg: github.com/hotbay-engine/hotbay/engine/internal/module, desc: only module and host know the runtimes}
            - {pkg: github.com/hotbay-engine/hotbay/engine/internal/host, desc: only module and host know the runtimes}
        gateway:
          files: ["${base-path}/engine/internal/gateway/**"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine/internal/scene, desc: the gateway knows players only by their seats}
        stepped:
          files: ["${base-path}/engine/**", "!${base-path}/engine/enginetest/**", "!$test"]
          deny:
            - {pkg: github.com/hotbay-engine/hotbay/engine/internal/realm/stepped, desc: the stepped clock is for tests}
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

# Needs clang, lld, wasi-libc and clang's wasm32 runtime. With wasi-sdk, set CLANG and SYSROOT.
CLANG ?= clang
SYSROOT ?= /usr
OUT ?= counter.wasm

$(OUT): counter.c
	$(CLANG) --target=wasm32-wasi --sysroot=$(SYSROOT) -mexec-model=reactor -O2 -Wall -Wextra -Werror -o $@ $<

// A Hotbay module in C, written from docs/abi.md. It answers each message 5000
// with a message 5001 that says how many the player has sent.
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IDENTIFY = 1, SETUP = 2, EVENT = 4, RESULT = 10, MODULE = 20, SUBSCRIBE = 21, SET = 40, SEND = 44, GET = 100 };
enum { FROM_CLIENTS = 1, TO_ENTITY = 0, INT = 1, HEADER = 6 };

__attribute__((import_module("hotbay"), import_name("exchange")))
uint32_t hotbay_exchange(const void *out, uint32_t out_len, void *in, uint32_t in_cap);

// Records on their way out. WASM is little-endian, so numbers are copied as they are.
static uint8_t out[256];
static uint32_t out_len, body;

static void put(const void *field, uint32_t size) {
	assert(size <= sizeof out - out_len);
	memcpy(out + out_len, field, size);
	out_len += size;
	uint32_t body_size = out_len - body;
	memcpy(out + body - HEADER, &body_size, 4);
}

static void put_number(uint64_t value, uint32_t size) { put(&value, size); }

static void put_text(const char *text) {
	put_number(strlen(text), 4);
	put(text, strlen(text));
}

static void begin(uint16_t op) {
	body = out_len + HEADER;
	put_number((uint64_t)op << 32, HEADER);
}

// The unread part of the first record that came in.
static const uint8_t *fields;
static uint32_t fields_len;

// A field that is absent reads as zero.
static uint64_t get_number(uint32_t size) {
	uint64_t value = 0;
	if (size <= fields_len) {
		memcpy(&value, fields, size);
		fields += size;
		fields_len -= size;
	}
	return value;
}

// Sends what has been put, and opens the first record of the reply. With nothing
// put, that is the call's input. Returns the record's operation, or 0 if there is none.
static uint16_t exchange(void) {
	static uint8_t *in;
	static uint32_t in_cap;
	fields_len = hotbay_exchange(out, out_len, in, in_cap);
	out_len = 0;
	if (fields_len > in_cap) {
		in = realloc(in, in_cap = fields_len);
		assert(in);
		hotbay_exchange(NULL, 0, in, in_cap);
	}
	fields = in;
	uint32_t size = get_number(4);
	uint16_t op = get_number(2);
	fields_len = size;
	return op;
}

static void count(uint64_t sender) {
	begin(GET);
	put_number(sender, 8);
	put_text("clicks");
	put_text("");
	int64_t clicks = exchange() == RESULT && get_number(1) == INT ? (int64_t)get_number(8) : 0;
	assert(clicks < INT64_MAX);
	clicks++;

	begin(SET);
	put_number(sender, 8);
	put_text("clicks");
	put_text("");
	put_number(INT, 1);
	put_number(clicks, 8);

	char reply[24];
	snprintf(reply, sizeof reply, "%" PRId64, clicks);
	begin(SEND);
	put_number(TO_ENTITY, 1);
	put_number(sender, 8);
	put_text("");
	put_number(5001, 2);
	put_text(reply);
}

__attribute__((export_name("hotbay_v1")))
void hotbay_v1(void) {
	uint16_t call = exchange();
	if (call == IDENTIFY || call == SETUP) {
		begin(MODULE);
		put_text("counter");
		put_text("1.0.0-c");
	}
	if (call == SETUP) {
		begin(SUBSCRIBE);
		put_number(5000, 2);
		put_number(FROM_CLIENTS, 1);
	}
	if (call == EVENT && get_number(2) == 5000) {
		count(get_number(8));
	}
	hotbay_exchange(out, out_len, NULL, 0);
	out_len = 0;
}

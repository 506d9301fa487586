package abi

// A round of a match rule. The call is an OpRound and an OpTicket for each waiting
// ticket, oldest first. The answer is any number of OpMatch, OpReject and OpLog, or
// an OpFail. It names a ticket by its place in the call, counting from 1.
const (
	// OpRound: activity text, region text, template text, time i64, number of tickets u32.
	OpRound Op = 250
	// OpTicket: id u64, realm text, waited in ms i64, data bytes, count u32, then for
	// each member: player u64, account u64, sequence u64, level i32, power i64.
	OpTicket Op = 251
	// OpMatch makes a match: data bytes, count u32, then for each team: count u32, that many places u32.
	OpMatch Op = 252
	// OpReject ends a ticket that the rule can never match: place u32.
	OpReject Op = 253
)

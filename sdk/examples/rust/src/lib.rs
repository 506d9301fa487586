//! A Hotbay module in Rust, written from docs/abi.md. It answers each message
//! 5000 with a message 5001 that says how many the player has sent.

mod abi;

use abi::{Fields, Records};

const IDENTIFY: u16 = 1;
const SETUP: u16 = 2;
const EVENT: u16 = 4;
const RESULT: u16 = 10;
const MODULE: u16 = 20;
const SUBSCRIBE: u16 = 21;
const SET: u16 = 40;
const SEND: u16 = 44;
const GET: u16 = 100;

const FROM_CLIENTS: u8 = 1;
const TO_ENTITY: u8 = 0;
const INT: u8 = 1;

#[no_mangle]
pub extern "C" fn _initialize() {
    abi::report_panics();
}

#[no_mangle]
pub extern "C" fn hotbay_v1() {
    let mut out = Records::default();
    let input = out.exchange();
    match Fields::first(&input) {
        Some((call @ (IDENTIFY | SETUP), _)) => {
            out.begin(MODULE).text("counter").text("1.0.0-rust");
            if call == SETUP {
                out.begin(SUBSCRIBE).u16(5000).u8(FROM_CLIENTS);
            }
        }
        Some((EVENT, mut event)) => {
            let (id, sender) = (event.u16(), event.u64());
            if id == 5000 {
                count(&mut out, sender);
            }
        }
        _ => {}
    }
    out.exchange();
}

fn count(out: &mut Records, sender: u64) {
    let reply = out.begin(GET).u64(sender).text("clicks").text("").exchange();
    let stored = Fields::first(&reply).and_then(|(op, mut value)| (op == RESULT && value.u8() == INT).then(|| value.u64()));
    let clicks = (stored.unwrap_or(0) as i64).checked_add(1).expect("too many clicks");

    out.begin(SET).u64(sender).text("clicks").text("").u8(INT).u64(clicks as u64);
    out.begin(SEND).u8(TO_ENTITY).u64(sender).text("").u16(5001).text(&clicks.to_string());
}

//! Records, and the imports that carry them.

#[link(wasm_import_module = "hotbay")]
extern "C" {
    fn exchange(out: *const u8, out_len: usize, input: *mut u8, in_cap: usize) -> usize;
}

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn fd_write(fd: u32, vectors: *const [usize; 2], count: usize, written: *mut usize) -> u32;
}

const HEADER: usize = 6;

/// Puts a panic's message, file and line into the fault's report. This target's
/// standard library has no standard error of its own.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let text = format!("panic: {}\n", panic.to_string().replace('\n', " "));
        // SAFETY: the vector describes `text`, which outlives the call.
        unsafe { fd_write(2, &[text.as_ptr() as usize, text.len()], 1, &mut 0) };
    }));
}

/// Records on their way to the engine.
#[derive(Default)]
pub struct Records {
    bytes: Vec<u8>,
    body: usize,
}

impl Records {
    pub fn begin(&mut self, op: u16) -> &mut Self {
        self.body = self.bytes.len() + HEADER;
        self.bytes.extend([0; 4]);
        self.u16(op)
    }

    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.put(&[value])
    }

    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.put(&value.to_le_bytes())
    }

    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.put(&value.to_le_bytes())
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.put(&(text.len() as u32).to_le_bytes()).put(text.as_bytes())
    }

    fn put(&mut self, field: &[u8]) -> &mut Self {
        self.bytes.extend(field);
        let size = (self.bytes.len() - self.body) as u32;
        self.bytes[self.body - HEADER..][..4].copy_from_slice(&size.to_le_bytes());
        self
    }

    /// Sends the records and returns the reply. With none written, that is the call's input.
    pub fn exchange(&mut self) -> Vec<u8> {
        let mut input = vec![0; 256];
        // SAFETY: the engine reads and writes only within the lengths that it is given.
        let size = unsafe { exchange(self.bytes.as_ptr(), self.bytes.len(), input.as_mut_ptr(), input.len()) };
        let fitted = size <= input.len();
        input.resize(size, 0);
        if !fitted {
            // SAFETY: as above.
            unsafe { exchange(std::ptr::null(), 0, input.as_mut_ptr(), size) };
        }
        self.bytes.clear();
        input
    }
}

/// The unread fields of a record. A field that is absent reads as zero.
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// The first record's operation and fields.
    pub fn first(records: &'a [u8]) -> Option<(u16, Self)> {
        let mut header = Fields(records.get(..HEADER)?);
        let size = u32::from_le_bytes(header.take()) as usize;
        Some((header.u16(), Fields(records[HEADER..].get(..size)?)))
    }

    pub fn u8(&mut self) -> u8 {
        u8::from_le_bytes(self.take())
    }

    pub fn u16(&mut self) -> u16 {
        u16::from_le_bytes(self.take())
    }

    pub fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.take())
    }

    fn take<const N: usize>(&mut self) -> [u8; N] {
        let (field, rest) = self.0.split_first_chunk().unwrap_or((&[0; N], &[]));
        self.0 = rest;
        *field
    }
}

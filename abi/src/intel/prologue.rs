//! Writes the assembly that loads a payload, in the syntax of `iga64`.
//!
//! r0.0 holds the address of the payload, less its inline bytes. Each thread's local ids follow that
//! in memory, and the low byte of r0.2 says which thread this is. r127 holds the address to load from.

use super::{Delivery, Payload};
use crate::Text;
use crate::units::min;

/// A payload in memory, and every load, is a multiple of this.
const UNIT_BYTES: usize = 32;
const INSTRUCTION_BYTES: usize = 16;
/// The alignment of a place at which the dispatcher can start a thread.
const ENTRY_ALIGN: usize = 64;
/// No line is longer.
const LINE_BYTES: usize = 96;
/// Every chip has this many scoreboard tokens. To reuse one waits for its last load.
const TOKENS: usize = 16;

/// The prologue keeps this register and the next for itself.
const FIRST_SCRATCH: usize = 126;

/// A kind of load.
struct Message {
    /// The instruction, up to its destination.
    send: &'static str,
    /// What follows the destination, up to the descriptor.
    operands: &'static str,
    /// The dword of r127 that holds the address.
    address: &'static str,
    /// The descriptor for 1, 2, 4, … units.
    descriptors: &'static [usize],
}

/// Aligned blocks of 2, 4 or 8 owords, without a surface.
const BLOCK_READ: Message = Message {
    send: "(W) send.dc0 (8|M0) r",
    operands: " r127 null:0 0x0 ",
    address: "r127.2",
    descriptors: &[0x0218_42fd, 0x0228_43fd, 0x0248_44fd],
};

/// 8, 16, 32 or 64 cached dwords, through binding 255.
const TRANSPOSED_LOAD: Message = Message {
    send: "(W) send.ugm (1|M0) r",
    operands: " r127 null:0 0xff000000 ",
    address: "r127.0",
    descriptors: &[0x6218_c500, 0x6218_d500, 0x6228_e500, 0x6248_f500],
};

impl Message {
    /// The widest load that `bytes` fill: its descriptor and its bytes.
    const fn widest(&self, bytes: usize) -> (usize, usize) {
        let choice = min((bytes / UNIT_BYTES).ilog2() as usize, self.descriptors.len() - 1);
        (self.descriptors[choice], UNIT_BYTES << choice)
    }

    const fn loads_for(&self, mut bytes: usize) -> usize {
        let mut loads = 0;
        while bytes > 0 {
            (bytes, loads) = (bytes - self.widest(bytes).1, loads + 1);
        }
        loads
    }
}

impl Payload<'_> {
    const fn message(&self) -> Option<&'static Message> {
        match self.xe.delivery {
            Delivery::Pushed => None,
            Delivery::BlockReads => Some(&BLOCK_READ),
            Delivery::TransposedLoads => Some(&TRANSPOSED_LOAD),
        }
    }

    const fn inline_registers(&self) -> usize {
        self.inline_bytes() / self.xe.register_bytes()
    }

    /// The bytes that the prologue loads for every thread alike.
    const fn loaded_bytes(&self) -> usize {
        self.size().next_multiple_of(UNIT_BYTES) - self.inline_bytes()
    }

    /// The number of loads that fetch the payload. Those of the local ids are not among them.
    pub const fn load_count(&self) -> usize {
        if let Some(message) = self.message() { message.loads_for(self.loaded_bytes()) } else { 0 }
    }

    /// The instructions that fetch the local ids: five that find them, one that moves inline data
    /// out of their way, and the loads with an addition between each two.
    const fn per_thread_instructions(&self, message: &Message) -> usize {
        4 + self.inline_registers() + 2 * message.loads_for(self.per_thread_bytes())
    }

    /// Where a thread starts if the hardware has made its local ids: the offset in the prologue that
    /// skips their loads. It is `None` if there are no such loads.
    pub const fn skip_offset(&self) -> Option<usize> {
        let (Some(message), 1..) = (self.message(), self.per_thread_bytes()) else { return None };
        Some(
            (self.per_thread_instructions(message) * INSTRUCTION_BYTES)
                .next_multiple_of(ENTRY_ALIGN),
        )
    }

    /// Enough bytes for [`Payload::write_prologue`].
    pub const fn prologue_capacity(&self) -> usize {
        LINE_BYTES * if self.message().is_some() { 20 + 2 * self.load_count() } else { 1 }
    }

    /// Writes the prologue, ready to assemble. The driver's compiler writes the one that runs, which
    /// loads the same bytes to the same registers.
    pub const fn write_prologue(&self, out: &mut Text<'_>) {
        let Some(message) = self.message() else {
            out.push("// nothing is loaded: the dispatcher pushes the payload\n");
            return;
        };
        if self.first_register() + self.register_count() > FIRST_SCRATCH {
            out.push("// nothing can be loaded: the payload is larger than the registers\n");
            return;
        }
        let mut writer =
            Writer { out, message, register_bytes: self.xe.register_bytes(), loads: 0 };
        if let Some(offset) = self.skip_offset() {
            self.write_per_thread(&mut writer);
            each!(_padding in self.per_thread_instructions(message), offset / INSTRUCTION_BYTES => {
                writer.out.push("nop\n");
            });
            writer
                .out
                .push("// a thread that has its local ids starts here, at ")
                .decimal(offset)
                .push("\n");
        }
        if self.loaded_bytes() > 0 {
            writer.start_at_base();
            writer.load(self.first_register() + self.inline_registers(), self.loaded_bytes());
        }
        writer.out.push("sync.allwr null\n");
    }

    const fn write_per_thread(&self, writer: &mut Writer<'_, '_>) {
        let address = writer.message.address;
        writer.start_at_base();
        writer.out.push("(W) and (1|M0) r126.0<1>:uw r0.4<0;1,0>:uw 0xff:uw\n");
        writer.advance(self.loaded_bytes());
        writer.out.push("{I@2}\n(W) mad (1|M0) ").push(address).push("<1>:ud ").push(address);
        writer
            .out
            .push("<0;0>:ud r126.0<0;0>:uw ")
            .hex(self.per_thread_bytes())
            .push(":uw {I@1}\n");
        if self.inline_registers() > 0 {
            // Without the hardware's local ids, inline data arrives where they belong.
            writer.out.push("(W) mov (8|M0) r").decimal(self.first_register());
            writer.out.push(".0<1>:ud r1.0<1;1,0>:ud\n");
        }
        writer.load(1, self.per_thread_bytes());
    }
}

struct Writer<'a, 'b> {
    out: &'a mut Text<'b>,
    message: &'static Message,
    register_bytes: usize,
    /// How many it has written.
    loads: usize,
}

impl Writer<'_, '_> {
    const fn start_at_base(&mut self) {
        self.out.push("(W) mov (8|M0) r127.0<1>:ud 0x0:ud ");
        self.after_last_load();
        self.out.push("(W) and (1|M0) ").push(self.message.address);
        self.out.push("<1>:ud r0.0<0;1,0>:ud 0xffffffc0:ud\n");
    }

    /// Adds to the address, and leaves the line open for its dependency.
    const fn advance(&mut self, bytes: usize) {
        let address = self.message.address;
        self.out.push("(W) add (1|M0) ").push(address).push("<1>:ud ").push(address);
        self.out.push("<0;1,0>:ud ").hex(bytes).push(":uw ");
    }

    /// Ends the line of an instruction that writes r127, which a load may still be reading.
    const fn after_last_load(&mut self) {
        if self.loads > 0 {
            self.out.push("{$").decimal((self.loads - 1) % TOKENS).push(".src}");
        }
        self.out.push("\n");
    }

    const fn load(&mut self, mut register: usize, mut left: usize) {
        while left > 0 {
            let (descriptor, bytes) = self.message.widest(left);
            self.out
                .push(self.message.send)
                .decimal(register)
                .push(self.message.operands)
                .hex(descriptor);
            self.out.push(" {A@1,$").decimal(self.loads % TOKENS).push("}\n");
            (register, left, self.loads) =
                (register + bytes / self.register_bytes, left - bytes, self.loads + 1);
            if left > 0 {
                self.advance(bytes);
                self.after_last_load();
            }
        }
    }
}

//! The `.entry` declarations of PTX text. Bodies are only checked to be whole.

mod tokens;

use crate::error::ensure;
use crate::{AddressSpace, Argument, Error, Format, Kernel, Kind, Object};
use tokens::Tokens;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const HEADER: &str = "the PTX header";
const PARAMETERS: &str = "a parameter list";
const KERNEL: &str = "a kernel";
const WARP_SIZE: u32 = 32;
/// A declaration takes more memory than text, so past the first few thousand there may be only
/// one in this many bytes. Compilers write several times as many for each.
const BYTES_PER_DECLARATION: usize = 48;
const FREE_DECLARATIONS: usize = 8192;

struct Parser<'a> {
    tokens: Tokens<'a>,
    declarations_left: usize,
}

pub fn read(file: &[u8]) -> Result<Object<'_>, Error> {
    if file.starts_with(b"\xff\xfe") || file.starts_with(b"\xfe\xff") {
        return Err(Error::Unsupported("it is UTF-16 text, and PTX has to be ASCII or UTF-8"));
    }
    // Drivers take a C string, so a saved one may end in zeros.
    let end = file.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let text = file[..end].strip_prefix(BYTE_ORDER_MARK).unwrap_or(&file[..end]);
    let mut tokens = Tokens::new(text);
    if !tokens.accept(b".version") {
        return Err(Error::Unrelated);
    }
    ensure!(!text.contains(&0), "the PTX has a zero byte, at which a driver would stop");
    let declarations_left = FREE_DECLARATIONS + text.len() / BYTES_PER_DECLARATION;
    let mut parser = Parser { tokens, declarations_left };
    let (format, target) = parser.header()?;
    Ok(Object { format, target, kernels: parser.kernels()?, bytes: text.into() })
}

impl Parser<'_> {
    fn header(&mut self) -> Result<(Format, String), Error> {
        let major = self.tokens.number(HEADER)?;
        if major > 9 {
            return Err(Error::Version { format: "PTX", found: major, supported: "up to 9" });
        }
        let token = self.tokens.within(HEADER)?;
        let minor = token.strip_prefix(b".").and_then(|digits| str::from_utf8(digits).ok());
        let minor = minor.and_then(|digits| digits.parse().ok());
        let minor = minor.ok_or_else(|| self.tokens.unexpected(token, "a minor version"))?;
        self.expect(".target", HEADER)?;
        Ok((Format::Ptx(major, minor), self.tokens.name(HEADER)?))
    }

    fn expect(&mut self, expected: &str, what: &str) -> Result<(), Error> {
        match self.tokens.within(what)? {
            token if token == expected.as_bytes() => Ok(()),
            token => Err(self.tokens.unexpected(token, &format!("`{expected}`"))),
        }
    }

    fn count_declaration(&mut self) -> Result<(), Error> {
        ensure!(self.declarations_left > 0, "it has too many declarations for its size");
        self.declarations_left -= 1;
        Ok(())
    }

    fn kernels(&mut self) -> Result<Vec<Kernel>, Error> {
        let mut kernels = Vec::new();
        // Whether a statement has begun that needs a semicolon or a body.
        let mut open = false;
        loop {
            match self.tokens.next()? {
                b"" if open => return Err(Error::CutOff("a statement".to_owned())),
                b"" => return Ok(kernels),
                b".entry" => {
                    kernels.extend(self.kernel()?);
                    open = false;
                }
                b"{" => {
                    self.skip_block("a function or its data")?;
                    open = false;
                }
                token @ b"}" => return Err(self.tokens.unexpected(token, "a statement")),
                b";" => open = false,
                b".address_size" | b".file" | b".loc" => {}
                [b'.', ..] => open = true,
                _ => {}
            }
        }
    }

    fn skip_block(&mut self, what: &str) -> Result<(), Error> {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.tokens.within(what)? {
                b"{" => depth += 1,
                b"}" => depth -= 1,
                token @ b".entry" => return Err(self.tokens.unexpected(token, "`}`")),
                _ => {}
            }
        }
        Ok(())
    }

    /// What follows `.entry`, unless it is a declaration with no body.
    fn kernel(&mut self) -> Result<Option<Kernel>, Error> {
        self.count_declaration()?;
        let name = self.tokens.name(KERNEL)?;
        let wave_size = Some(WARP_SIZE);
        let mut kernel = Kernel { name, kernarg_align: 1, wave_size, ..Kernel::default() };
        if self.tokens.accept(b"(") && !self.tokens.accept(b")") {
            self.parameters(&mut kernel)?;
        }
        loop {
            match self.tokens.within(KERNEL)? {
                b".reqntid" => kernel.required_workgroup = Some(self.dimensions()?),
                b".maxntid" => {
                    kernel.max_workgroup =
                        self.dimensions()?.into_iter().reduce(u32::saturating_mul);
                }
                b".pragma" => while self.tokens.within(KERNEL)? != b";" {},
                b";" => return Ok(None),
                b"{" => break,
                token @ (b".entry" | b".param" | b"}") => {
                    return Err(self.tokens.unexpected(token, "a kernel's body"));
                }
                _ => {}
            }
        }
        self.skip_block(&format!("the body of `{}`", kernel.name))?;
        Ok(Some(kernel))
    }

    fn dimensions(&mut self) -> Result<[u32; 3], Error> {
        let mut sizes = [self.tokens.number(KERNEL)?, 1, 1];
        for size in &mut sizes[1..] {
            if self.tokens.accept(b",") {
                *size = self.tokens.number(KERNEL)?;
            }
        }
        Ok(sizes)
    }

    fn parameters(&mut self, kernel: &mut Kernel) -> Result<(), Error> {
        let mut arguments = Vec::new();
        loop {
            let mut argument = self.parameter()?;
            let (name, align) = (&kernel.name, argument.align);
            ensure!(align.is_power_of_two(), "a parameter of `{name}` is aligned to {align} bytes");
            argument.offset = kernel.kernarg_size.next_multiple_of(align);
            let end = argument.offset.saturating_add(argument.size);
            ensure!(u32::try_from(end).is_ok(), "the parameters of `{name}` take over 4 GiB");
            (kernel.kernarg_size, kernel.kernarg_align) = (end, kernel.kernarg_align.max(align));
            arguments.push(argument);
            if !self.tokens.accept(b",") {
                kernel.arguments = arguments.into();
                return self.expect(")", PARAMETERS);
            }
        }
    }

    fn parameter(&mut self) -> Result<Argument, Error> {
        self.count_declaration()?;
        self.expect(".param", PARAMETERS)?;
        let mut argument = Argument::default();
        let (mut align, mut element) = (None, None);
        let last = loop {
            match self.tokens.within(PARAMETERS)? {
                b".align" => {
                    let bytes = self.tokens.number(PARAMETERS)? as usize;
                    // After `.ptr`, it is the alignment of what is pointed to.
                    if argument.kind == Kind::Value {
                        align = Some(bytes);
                    }
                }
                b".ptr" => argument.kind = Kind::Buffer,
                b".global" => argument.address_space = Some(AddressSpace::Global),
                b".const" => argument.address_space = Some(AddressSpace::Constant),
                b".local" => argument.address_space = Some(AddressSpace::Private),
                b".shared" => {
                    argument.kind = Kind::SharedPointer;
                    argument.address_space = Some(AddressSpace::Local);
                }
                token @ (b".texref" | b".surfref" | b".samplerref") => {
                    argument.kind =
                        if token == b".samplerref" { Kind::Sampler } else { Kind::Image };
                    element = element.or(Some((&token[1..], 8)));
                }
                token @ [b'.', name @ ..] => match (type_size(name), element) {
                    (Some(size), None) => element = Some((name, size)),
                    _ => return Err(self.tokens.unexpected(token, "a parameter's type or name")),
                },
                token => break token,
            }
        };
        let (name, size) = element.ok_or_else(|| self.tokens.unexpected(last, "a type"))?;
        let mut type_name = String::from_utf8_lossy(name).into_owned();
        argument.name = Some(self.tokens.as_name(last)?);
        (argument.size, argument.align) = (size, align.unwrap_or(size));
        while self.tokens.accept(b"[") {
            let count = self.tokens.number(PARAMETERS)?;
            self.expect("]", PARAMETERS)?;
            argument.size = argument.size.saturating_mul(count as usize);
            type_name += &format!("[{count}]");
        }
        Ok(Argument { type_name: Some(type_name), ..argument })
    }
}

fn type_size(name: &[u8]) -> Option<usize> {
    match name {
        b"b8" | b"s8" | b"u8" => Some(1),
        b"b16" | b"s16" | b"u16" | b"f16" | b"bf16" => Some(2),
        b"b32" | b"s32" | b"u32" | b"f32" | b"f16x2" | b"bf16x2" => Some(4),
        b"b64" | b"s64" | b"u64" | b"f64" => Some(8),
        b"b128" => Some(16),
        _ => None,
    }
}

//! What a WGSL source may refer to, and whether it is valid.

use super::{Diagnostic, Script};

impl Script {
    /// The source, followed by declarations of the names that it may use. `read` gives the
    /// expression that reads an input.
    pub fn declared_wgsl(&self, read: impl Fn(usize) -> String) -> String {
        let mut text = format!(
            "{}\nvar<private> height: i32;\nvar<private> width: i32;\nconst channels: i32 = {};\n",
            self.source, self.outputs[0].1.channels
        );
        for (at, name, input) in self.named_inputs() {
            text += &format!(
                "var<private> {name}_height: i32;\nvar<private> {name}_width: i32;\n\
                 const {name}_channels: i32 = {};\n\
                 fn {name}(pasteup_y: i32, pasteup_x: i32, pasteup_c: i32) -> f32 {{ return {}; }}\n",
                input.channels,
                read(at)
            );
        }
        for (name, output) in &self.outputs {
            text += &format!("var<private> {name}: array<f32, {}>;\n", output.channels);
        }
        text.extend(self.parameters.iter().map(|name| format!("var<private> {name}: f32;\n")));
        text
    }

    /// Does nothing in a browser, whose own compiler reports errors when the kernel first runs.
    #[cfg(target_arch = "wasm32")]
    pub(super) fn validate_wgsl(&self) -> Result<(), Diagnostic> {
        Ok(())
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn validate_wgsl(&self) -> Result<(), Diagnostic> {
        use naga::valid::{Capabilities, ValidationFlags, Validator};
        use naga::{AddressSpace, Scalar, Span, TypeInner};

        let text = self.declared_wgsl(|_| "0.0".into());
        let own_line = |span: Span| {
            let start = span.to_range()?.start;
            Some(self.source.get(..start)?.matches('\n').count() + 1)
        };
        let module = naga::front::wgsl::parse_str(&text).map_err(|error| {
            // A brace that is never closed is noticed only after the source.
            let line = error.labels().find_map(|(span, _)| own_line(span));
            self.mistake(line.or(Some(self.source.lines().count())), error.message())
        })?;
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).map_err(
            |error| {
                let outermost: &dyn std::error::Error = error.as_inner();
                let causes = std::iter::successors(Some(outermost), |&error| error.source());
                let cause = causes.last().map(ToString::to_string).unwrap_or_default();
                // The last span is the narrowest.
                self.mistake(error.spans().filter_map(|&(span, _)| own_line(span)).last(), cause)
            },
        )?;
        let mut functions = module.functions.iter().map(|(_, function)| function);
        let pixel = functions.find(|function| function.name.as_deref() == Some("pixel"));
        let is_whole = |ty| module.types[ty].inner == TypeInner::Scalar(Scalar::I32);
        if !pixel.is_some_and(|pixel| {
            pixel.result.is_none()
                && matches!(&pixel.arguments[..], [y, x] if is_whole(y.ty) && is_whole(x.ty))
        }) {
            return Err(self.mistake(None, "it needs `fn pixel(y: i32, x: i32)`"));
        }
        let mut globals = module.global_variables.iter();
        if !module.entry_points.is_empty()
            || !module.overrides.is_empty()
            || globals.any(|(_, global)| global.space != AddressSpace::Private)
        {
            let message = "pasteup adds the entry point and the buffers; keep to functions, \
                 constants, structs and `var<private>`";
            return Err(self.mistake(None, message));
        }
        Ok(())
    }
}

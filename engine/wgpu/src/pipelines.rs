//! Shaders, compiled when they are first needed.

use super::device::Device;
use super::lock;
use super::task::Variant;
use foldhash::HashMap;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::kernel::{Diagnostic, Script};
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::ComputePipeline;

/// A shader binds four buffers: the table, the inputs, a resample's intermediate, and the outputs.
pub const BINDINGS: usize = 4;

pub struct Pipelines {
    pub bindings: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    /// Each variant's pipeline. The `OnceLock` lets only one prefetch worker compile it.
    compiled: Mutex<HashMap<Variant, Arc<OnceLock<ComputePipeline>>>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let entries: [_; BINDINGS] = std::array::from_fn(|binding| wgpu::BindGroupLayoutEntry {
            binding: binding as u32,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: binding + 1 < BINDINGS },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        });
        let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings)],
            ..Default::default()
        });
        Self { bindings, layout, compiled: Mutex::default() }
    }
}

impl Device {
    pub async fn pipeline(&self, variant: Variant) -> Result<ComputePipeline> {
        let slot = lock(&self.pipelines.compiled).entry(variant).or_default().clone();
        let compiled =
            self.guarded(|| Ok(slot.get_or_init(|| self.compile(variant)).clone())).await;
        if compiled.is_err() {
            lock(&self.pipelines.compiled).remove(&variant);
            if let Some(script) = variant.script
                && let mistakes @ [_, ..] = &self.mistakes(script, variant.source()).await[..]
            {
                return Err(script.refusal(mistakes));
            }
        }
        compiled
    }

    /// The device's compiler errors for a text that starts with the script's source.
    pub async fn mistakes(&self, script: &Script, text: String) -> Vec<Diagnostic> {
        let scope = self.raw.push_error_scope(wgpu::ErrorFilter::Validation);
        let source = wgpu::ShaderSource::Wgsl(text.into());
        let module =
            self.raw.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        scope.pop().await;
        let messages = module.get_compilation_info().await.messages.into_iter();
        let errors =
            messages.filter(|said| said.message_type == wgpu::CompilationMessageType::Error);
        let line = |place: wgpu::SourceLocation| place.line_number as usize;
        errors.map(|said| script.mistake(said.location.map(line), said.message.trim())).collect()
    }

    fn compile(&self, variant: Variant) -> ComputePipeline {
        let source = wgpu::ShaderSource::Wgsl(variant.source().into());
        // Only users' kernels get loop bounds, as the counters keep the driver from unrolling.
        let force_loop_bounding = variant.script.is_some();
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding, ..Default::default() };
        #[allow(unsafe_code)]
        // SAFETY: every loop in pasteup's own shaders ends, and all other checks stay on.
        let module = unsafe {
            self.raw.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label: None, source },
                checks,
            )
        };
        self.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.pipelines.layout),
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }
}

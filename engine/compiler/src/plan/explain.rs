//! A compiled graph in words: where each node runs, the copies between devices, and what is fused.

use super::CompiledGraph;
use super::dry_run::fused_runs;
use crate::check::{CheckedNode, may_skip};
use crate::ops::Role;
use pasteup_ir::escape::Escape;
use pasteup_ir::primitive::Device;

fn device_name(device: Device) -> &'static str {
    match device {
        Device::Cpu => "CPU",
        Device::Gpu => "GPU",
    }
}

/// One line a node, in running order, then the copies, the fusions and the outputs.
pub fn explain(compiled: &CompiledGraph, optimised: bool, gpu_decodes: bool) -> String {
    let checked = &compiled.checked;
    let mut rows = vec![["node", "operator", "runs on", "gives"].map(String::from)];
    let (mut copies, mut fusions) = (Vec::new(), Vec::new());
    for &index in &compiled.running {
        let (node, device) = (&checked.nodes[index], compiled.devices[index]);
        let place = match (node.operator.role, node.args.constant("hw_decoder_load")) {
            (Role::Host, _) if !checked.types[node.first_port].early => {
                device_name(device).to_owned()
            }
            (Role::Reader(_) | Role::Host | Role::Fed | Role::Chooser, _) => {
                "CPU, while planning".to_owned()
            }
            (Role::Function(_), _) => format!("{}, in Python", device_name(device)),
            (_, Some(_)) if device == Device::Gpu && !gpu_decodes => {
                copies.push(format!("{:?} → GPU", node.id));
                device_name(Device::Cpu).to_owned()
            }
            (_, Some(&[load])) if device == Device::Gpu => {
                let share = (load * 100.0).round();
                copies.push(format!("{:?} → GPU: JPEG files, and what the CPU decodes", node.id));
                if load > 0.0 { format!("GPU ({share}% through nvJPEG)") } else { "GPU".into() }
            }
            _ => device_name(device).to_owned(),
        };
        rows.push([
            node.id.escaped().to_string(),
            node.operator.schema.name.into(),
            place,
            checked.types[node.first_port].to_string(),
        ]);

        let pixel_inputs = node.args.all_inputs().filter(|_| takes_pixels(node));
        for port in pixel_inputs.filter(|&port| !checked.types[port].is_file) {
            let source = checked.owner(port);
            if compiled.devices[source] != device {
                copies.push(format!(
                    "{:?} → {}, for {:?}",
                    checked.nodes[source].id,
                    device_name(device),
                    node.id
                ));
            }
        }
        for source in node.args.wires().map(|port| checked.owner(port)) {
            if compiled.devices[source] == Device::Gpu {
                let source = &checked.nodes[source].id;
                copies.push(format!(
                    "{source:?} → CPU, where the planning of {:?} waits for it",
                    node.id
                ));
            }
        }
        if optimised && let Some(crops) = crops_of_decoder(compiled, index) {
            fusions.push(format!("{:?} decodes only the part that {crops} reads", node.id));
        }
    }
    for run in if optimised { fused_runs(compiled) } else { Vec::new() } {
        let ids: Vec<String> =
            run.iter().map(|&node| format!("{:?}", checked.nodes[node].id)).collect();
        fusions.push(format!("{} are one step", ids.join(" → ")));
    }
    let outputs = checked.outputs.iter().map(|(name, port)| {
        format!(
            "{name:?}: {}, on the {}",
            checked.types[*port],
            device_name(compiled.devices[checked.owner(*port)])
        )
    });

    let widths = [0, 1, 2]
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let [a, b, c] = widths;
    let mut text: String = rows
        .iter()
        .map(|[id, op, place, gives]| format!("{id:a$}  {op:b$}  {place:c$}  {gives}\n"))
        .collect();
    for (title, lines) in [("copies", copies), ("fused", fusions), ("outputs", outputs.collect())] {
        text += &format!("\n{title}:{}\n", if lines.is_empty() { " none" } else { "" });
        text.extend(lines.iter().map(|line| format!("  {line}\n")));
    }
    text
}

fn takes_pixels(node: &CheckedNode) -> bool {
    node.operator.role.takes_pixels()
}

/// The nodes that crop a decoder's images, if nothing else wants them whole.
fn crops_of_decoder(compiled: &CompiledGraph, index: usize) -> Option<String> {
    let decoder = &compiled.checked.nodes[index];
    if !decoder.operator.is(&crate::ops::DECODE) || compiled.outputs.contains(&decoder.first_port) {
        return None;
    }
    let crop = |node: &CheckedNode| {
        let crops = ["crop", "crop_h", "crop_w"].iter().any(|name| node.args.given(name))
            || node.args.get("random_area").is_some();
        let some = if may_skip(node.operator, &node.args) { " (when it applies)" } else { "" };
        crops.then(|| format!("{:?}{some}", node.id))
    };
    let takers = compiled
        .running()
        .filter(|node| takes_pixels(node) && node.upstream.contains(&decoder.first_port));
    let crops: Vec<String> = takers.map(crop).collect::<Option<_>>()?;
    (!crops.is_empty()).then(|| crops.join(" or "))
}

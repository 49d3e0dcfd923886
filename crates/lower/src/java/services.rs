//! Methods that remote callers reach without an annotation of their own.

use sluice_ir::{Op, Operand};

use super::Lowerer;
use super::annotations::find_annotation;
use super::functions::Slot;
use super::grammar::Kind;
use super::syntax::Node;
use super::types::Type;

/// How the names of Jenkins's types end whose settings only an administrator may change.
const ADMINISTERED: [&str; 14] = [
    "Descriptor",
    "DescriptorImpl",
    "GlobalConfiguration",
    "Installation",
    "Installer",
    "Cloud",
    "Slave",
    "Agent",
    "Template",
    "Launcher",
    "Connector",
    "NodeProperty",
    "SecurityRealm",
    "AuthorizationStrategy",
];

impl<'t> Lowerer<'t> {
    /// The annotation of a web method, for a method of any other kind of remote service.
    pub fn remote_procedure(&mut self, class: Node<'t>, method: Node<'t>) -> Option<Operand> {
        let is_procedure = method.kind() == Kind::Method
            && method.has_modifier("public")
            && !method.has_modifier("static")
            && (is_described(class, method) || self.is_published(class, method));
        is_procedure.then(|| self.library_class("javax.jws.WebMethod", method.span()))
    }

    /// Whether the class says that it is a service, and the method is one of those offered.
    fn is_published(&self, class: Node<'t>, method: Node<'t>) -> bool {
        let is_dubbo = find_annotation(class, &["DubboService"]).is_some()
            || find_annotation(class, &["Service"]).is_some()
                && ["org.apache", "com.alibaba"].iter().any(|owner| {
                    self.imports.any_from(&format!("{owner}.dubbo.config.annotation.Service"))
                });
        (is_dubbo && overrides(method))
            || (find_annotation(class, &["WebService"]).is_some()
                && !method.own_name().starts_with("set"))
    }

    /// Stapler fills the parameters of a data-bound constructor or setter from a submitted form.
    pub fn bound_settings(&mut self, class: Node<'t>, method: Node<'t>) {
        let Some(marker) = find_annotation(method, &["DataBoundConstructor", "DataBoundSetter"])
        else {
            return;
        };
        let base = superclass(class).map_or("", Type::base_name);
        let own = class.own_name();
        if ADMINISTERED.iter().any(|end| base.ends_with(end) || own.ends_with(end)) {
            return;
        }
        let annotation = self.annotation(marker);
        for slot in Slot::parameters(method).filter(|it| it.declared.is_some_and(Type::is_string)) {
            let Some(variable) = self.builder.lookup(slot.name) else { continue };
            let value = self.builder.read(variable, slot.span);
            let value = self.builder.emit(Op::Annotated { value, annotation }, slot.span);
            self.builder.write(variable, value, slot.span);
        }
    }
}

/// The bases of gRPC's and Thrift's services are generated, and RMI's are told by an exception.
fn is_described(class: Node<'_>, method: Node<'_>) -> bool {
    let second = Slot::parameters(method).nth(1).and_then(|slot| slot.declared);
    let is_grpc = second.is_some_and(|declared| declared.base_name() == "StreamObserver");
    let interfaces = class.find(Kind::Interfaces).and_then(Node::first);
    let is_thrift = (interfaces.into_iter().flat_map(Node::children))
        .any(|interface| interface.text().ends_with(".Iface"));
    let is_rmi = superclass(class).is_some_and(|base| base.base_name() == "UnicastRemoteObject");
    ((is_grpc || is_thrift) && overrides(method))
        || (is_rmi && method.children().any(throws_remote_exception))
}

fn throws_remote_exception(part: Node<'_>) -> bool {
    part.text().starts_with("throws") && part.text().contains("RemoteException")
}

fn overrides(method: Node<'_>) -> bool {
    find_annotation(method, &["Override"]).is_some() && method.own_name() != "equals"
}

fn superclass(class: Node<'_>) -> Option<Type<'_>> {
    class.find(Kind::Superclass).and_then(Node::first).map(Type::new)
}

//! `import` and `export` declarations, as calls that run before the rest of the program.

use oxc::ast::ast::*;
use oxc::span::GetSpan;

use super::{DEFAULT_EXPORT, Declares, Writer, quote};

fn specifiers<'a>(import: &'a ImportDeclaration<'a>) -> impl Iterator<Item = &'a ImportDeclarationSpecifier<'a>> {
    import.specifiers.iter().flatten()
}

fn imports<'a>(program: &'a Program<'a>) -> impl Iterator<Item = &'a ImportDeclaration<'a>> {
    program.body.iter().filter_map(|statement| match statement {
        Statement::ImportDeclaration(import) => Some(&**import),
        _ => None,
    })
}

/// The names that a program's imports declare.
pub fn imported_names<'a>(program: &'a Program<'a>) -> impl Iterator<Item = &'a str> {
    imports(program).flat_map(specifiers).map(|specifier| specifier.local().name.as_str())
}

impl<'a> Writer<'a> {
    pub(super) fn link(&mut self, program: &'a Program<'a>) {
        // A file's exports and imports are all in place before anything loads, so that a cycle finds them.
        if !self.is_script {
            program.body.iter().for_each(|statement| self.export(statement));
            for import in imports(program) {
                specifiers(import).for_each(|it| self.call_with_import("link", &quote(&import.source.value), it));
            }
        }
        self.add("let $sandkeep_loading;\n");
        for statement in &program.body {
            let source = match statement {
                Statement::ImportDeclaration(import) => &import.source,
                Statement::ExportFromDeclaration(export) => &export.source,
                Statement::ExportAllDeclaration(export) => &export.source,
                _ => continue,
            };
            let from = quote(&source.value);
            self.copy_exactly(statement.span().start, statement.span().start);
            self.add(&format!("if($sandkeep_loading=$sandkeep.load({from}))await $sandkeep_loading;\n"));
            match statement {
                Statement::ImportDeclaration(import) => specifiers(import).for_each(|it| self.import(&from, it)),
                Statement::ExportAllDeclaration(export) if export.exported.is_none() && !self.is_script => {
                    self.add(&format!("$sandkeep.exportAll({from});\n"));
                }
                _ => {}
            }
        }
    }

    fn call_with_import(&mut self, function: &str, from: &str, specifier: &ImportDeclarationSpecifier) {
        let imported = match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) => quote(&named.imported.name()),
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => quote("default"),
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => "null".into(),
        };
        self.add(&format!("$sandkeep.{function}({from},{imported},{});\n", quote(&specifier.local().name)));
    }

    /// Binds a name of a module that has loaded. In a file it is bound already, and is only checked.
    fn import(&mut self, from: &str, specifier: &ImportDeclarationSpecifier) {
        let local = specifier.local().name.as_str();
        self.copy_exactly(specifier.span().start, specifier.span().start);
        if self.locals.contains(local) {
            self.add(&format!("const {local}="));
            self.call_with_import("pick", from, specifier);
        } else {
            self.call_with_import(if self.is_script { "link" } else { "binding" }, from, specifier);
        }
    }

    fn export(&mut self, statement: &'a Statement<'a>) {
        let mut export =
            |name: &str, value: &str| self.add(&format!("$sandkeep.export({},()=>{value});\n", quote(name)));
        let names = Declares::of(statement).map(Declares::names).unwrap_or_default();
        match statement {
            Statement::ExportDeclaration(_) => names.iter().for_each(|binding| export(&binding.name, &binding.name)),
            Statement::ExportDefaultDeclaration(_) => {
                export("default", names.first().map_or(DEFAULT_EXPORT, |binding| binding.name.as_str()));
            }
            Statement::ExportNamedDeclaration(list) => {
                list.specifiers.iter().for_each(|it| export(&it.exported.name(), &it.local.name()));
            }
            Statement::ExportFromDeclaration(list) => {
                for it in &list.specifiers {
                    let value = format!("$sandkeep.pick({},{})", quote(&list.source.value), quote(&it.local.name()));
                    export(&it.exported.name(), &value);
                }
            }
            Statement::ExportAllDeclaration(all) => {
                if let Some(name) = &all.exported {
                    export(&name.name(), &format!("$sandkeep.pick({},null)", quote(&all.source.value)));
                }
            }
            _ => {}
        }
    }
}

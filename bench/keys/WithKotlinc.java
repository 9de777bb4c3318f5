// Kotlin, through the compiler's own analysis. It takes a package's folder, and the libraries that the package needs.
// `__init__.py` gives the rows.
import com.intellij.openapi.util.Disposer;
import com.intellij.psi.PsiElement;
import com.intellij.psi.util.PsiTreeUtil;
import java.io.File;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.compiler.*;
import org.jetbrains.kotlin.cli.jvm.config.JvmContentRootsKt;
import org.jetbrains.kotlin.config.*;
import org.jetbrains.kotlin.descriptors.*;
import org.jetbrains.kotlin.psi.*;
import org.jetbrains.kotlin.resolve.*;
import org.jetbrains.kotlin.resolve.calls.model.VariableAsFunctionResolvedCall;
import org.jetbrains.kotlin.resolve.calls.util.CallUtilKt;
import org.jetbrains.kotlin.types.error.ErrorUtils;

public record WithKotlinc(BindingContext context, String path, String text) {
    public static void main(String[] arguments) throws Exception {
        var settings = new CompilerConfiguration();
        settings.put(CommonConfigurationKeys.MODULE_NAME, "package");
        settings.put(CommonConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
        settings.put(JVMConfigurationKeys.JDK_HOME, new File(System.getProperty("java.home")));
        Stream.of(arguments).skip(1).forEach(jar -> JvmContentRootsKt.addJvmClasspathRoot(settings, new File(jar)));
        var environment = KotlinCoreEnvironment.createForProduction(Disposer.newDisposable(), settings, EnvironmentConfigFiles.JVM_CONFIG_FILES);
        var project = environment.getProject();
        var root = Path.of(arguments[0]);
        var files = new LinkedHashMap<KtFile, String>();
        for (var file : Files.walk(root).filter(it -> it.toString().endsWith(".kt")).sorted().toList()) {
            var parsed = new KtPsiFactory(project, false).createPhysicalFile(file.getFileName().toString(), Files.readString(file));
            files.put(parsed, root.relativize(file).toString());
        }
        var trace = new NoScopeRecordCliBindingTrace(project);
        TopDownAnalyzerFacadeForJVM.analyzeFilesWithJavaIntegration(project, files.keySet(), trace, settings, environment::createPackagePartProvider);
        files.forEach((file, path) -> new WithKotlinc(trace.getBindingContext(), path, file.getText()).describe(file));
        System.exit(0);
    }

    static String json(Object value) {
        if (value instanceof List<?> items) return items.stream().map(WithKotlinc::json).collect(Collectors.joining(",", "[", "]"));
        return value instanceof String text ? '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"' : value.toString();
    }

    static void print(Object... row) {
        System.out.println(json(List.of(row)));
    }

    int lineAt(int offset) {
        return 1 + (int) text.chars().limit(offset).filter(it -> it == '\n').count();
    }

    static String group(DeclarationDescriptor declared) {
        if (declared == null || ErrorUtils.isError(declared)) return "";
        if (declared instanceof ConstructorDescriptor constructor) return group(constructor.getConstructedClass());
        if (declared instanceof ImportedFromObjectCallableDescriptor<?> imported) return group(imported.getCallableFromObject());
        if (declared instanceof CallableMemberDescriptor member && !member.getKind().isReal()) {
            return group(member.getOverriddenDescriptors().iterator().next());
        }
        var name = DescriptorUtils.getFqName(declared.getOriginal()).asString();
        if (!(declared.getOriginal() instanceof CallableDescriptor callable)) return name;
        var receiver = callable.getExtensionReceiverParameter();
        var extended = receiver == null ? null : receiver.getType().getConstructor().getDeclarationDescriptor();
        return name + "()" + (extended == null ? "" : extended.getName());
    }

    void describe(KtFile file) {
        print("file", path);
        PsiTreeUtil.findChildrenOfType(file, KtNamedDeclaration.class).forEach(this::declare);
        for (var element : PsiTreeUtil.findChildrenOfType(file, KtElement.class)) {
            if (element instanceof KtCallElement call && !(call instanceof KtAnnotationEntry) && call.getCalleeExpression() != null) {
                // The compiler makes up a call for `constructor()` with no `: super()`, and for an enum's entries.
                var form = call.getCalleeExpression().getTextLength() == 0 ? "mention" : "plain";
                var isAfterDot = call.getParent() instanceof KtQualifiedExpression dot && dot.getSelectorExpression() == call;
                call(call, call.getCalleeExpression(), isAfterDot ? "receiver" : form);
            } else if (element instanceof KtOperationReferenceExpression operator) {
                call(operator, operator, operator.getOperationSignTokenType() == null ? "receiver" : "mention");
            } else if (element instanceof KtCallableReferenceExpression reference) {
                call(reference.getCallableReference(), reference, "mention");
            }
        }
    }

    void declare(KtNamedDeclaration declaration) {
        var hasAccessor = declaration instanceof KtProperty property && property.getAccessors().stream().anyMatch(KtPropertyAccessor::hasBody);
        var kind = declaration instanceof KtClassOrObject ? "class"
            : declaration instanceof KtNamedFunction || declaration instanceof KtSecondaryConstructor ? "method"
            : hasAccessor ? "implicit" : null;
        var declared = context.get(BindingContext.DECLARATION_TO_DESCRIPTOR, declaration);
        if (kind == null || declared == null || declaration.getName() == null) return;
        var bases = declared instanceof FunctionDescriptor function
            ? function.getOverriddenDescriptors().stream().map(WithKotlinc::group).toList() : List.of();
        var range = declaration.getTextRange();
        print("declaration", path, declaration.getName(), kind, lineAt(declaration.getTextOffset()),
            lineAt(range.getStartOffset()), lineAt(range.getEndOffset()), group(declared), bases);
    }

    void call(KtElement call, PsiElement named, String form) {
        var resolved = CallUtilKt.getResolvedCall(call, context);
        var isKnown = resolved != null && !(resolved instanceof VariableAsFunctionResolvedCall);
        var target = isKnown ? resolved.getResultingDescriptor() : null;
        var name = target instanceof ConstructorDescriptor constructor
            ? constructor.getConstructedClass().getName().asString() : named.getText().replaceAll("(?s)[^\\w].*", "");
        print("call", path, lineAt(named.getTextOffset()), name, form, group(target));
    }
}

<?php
// PHP, as a plugin of Phan. It writes to the file that KEY_ROWS names. `__init__.py` gives the rows.

use ast\Node;
use Phan\AST\ContextNode;
use Phan\CodeBase;
use Phan\Language\Element\{AddressableElement, Clazz, Func, Method};
use Phan\PluginV3;
use Phan\PluginV3\{FinalizeProcessCapability, PluginAwarePostAnalysisVisitor, PostAnalyzeNodeCapability};

function print_row(mixed ...$row): void
{
    file_put_contents(getenv('KEY_ROWS'), json_encode($row) . "\n", FILE_APPEND);
}

function group_of(AddressableElement $element): string
{
    if (!$element instanceof Method) {
        return (string) $element->getFQSEN();
    }
    $defined = $element->getRealDefiningFQSEN();
    return (string) ($element->isNewConstructor() ? $defined->getFullyQualifiedClassName() : $defined);
}

function print_declaration(Clazz|Method|Func $element, string $kind, int $first, int $last, array $overridden): void
{
    $place = [$element->getContext()->getFile(), $element->getName(), $kind, $first, $first, $last];
    print_row('declaration', ...$place, ...[group_of($element), array_values($overridden)]);
}

final class CallRows extends PluginAwarePostAnalysisVisitor
{
    /** @param Closure(): AddressableElement[] $find Throws where Phan does not know. */
    private function describe(Node $node, mixed $name, string $form, Closure $find): void
    {
        try {
            $targets = $find();
        } catch (Exception) {
            $targets = [];
        }
        $groups = array_unique(array_map('group_of', $targets));
        $place = [$this->context->getFile(), $node->lineno, is_string($name) ? $name : ''];
        // The members of a union are neither required nor wrong.
        foreach ($groups ?: [''] as $group) {
            print_row('call', ...$place, ...[count($groups) > 1 ? 'mention' : $form, $group]);
        }
    }

    private function at(mixed $node): ContextNode
    {
        return new ContextNode($this->code_base, $this->context, $node);
    }

    private function describeMethod(Node $node, string $form): void
    {
        $name = $node->children['method'];
        $holder = $node->children['expr'] ?? $node->children['class'];
        $this->describe($node, $name, $form, function () use ($name, $holder, $form): array {
            $expected = $form === 'receiver' ? ContextNode::CLASS_LIST_ACCEPT_OBJECT : ContextNode::CLASS_LIST_ACCEPT_ANY;
            $classes = is_string($name) ? $this->at($holder)->getClassList(true, $expected, null, false) : [];
            $having = array_filter($classes, fn (Clazz $it): bool => $it->hasMethodWithName($this->code_base, $name, true));
            return array_map(fn (Clazz $it): Method => $it->getMethodByName($this->code_base, $name), $having);
        });
    }

    public function visitMethod(Node $node): void
    {
        $method = $this->context->getFunctionLikeInScope($this->code_base);
        $overridden = $method->isNewConstructor() ? [] : $method->getOverriddenMethods($this->code_base);
        print_declaration($method, 'method', $node->lineno, $node->endLineno, array_map('group_of', $overridden));
    }

    public function visitFuncDecl(Node $node): void
    {
        print_declaration($this->context->getFunctionLikeInScope($this->code_base), 'function', $node->lineno, $node->endLineno, []);
    }

    public function visitMethodCall(Node $node): void
    {
        $this->describeMethod($node, 'receiver');
    }

    public function visitNullsafeMethodCall(Node $node): void
    {
        $this->describeMethod($node, 'receiver');
    }

    public function visitStaticCall(Node $node): void
    {
        $this->describeMethod($node, 'qualified');
    }

    public function visitCall(Node $node): void
    {
        $callee = $node->children['expr'];
        $name = $callee instanceof Node && $callee->kind === ast\AST_NAME ? $callee->children['name'] : null;
        $find = fn (): array => $name ? iterator_to_array($this->at($callee)->getFunctionFromNode(), false) : [];
        $this->describe($node, basename(strtr($name ?? '', '\\', '/')), 'plain', $find);
    }

    public function visitNew(Node $node): void
    {
        $class = $node->children['class'];
        $name = $class instanceof Node && $class->kind === ast\AST_NAME ? $class->children['name'] : null;
        $find = fn (): array => $name ? $this->at($class)->getClassList(false, ContextNode::CLASS_LIST_ACCEPT_ANY) : [];
        $this->describe($node, basename(strtr($name ?? '', '\\', '/')), 'constructor', $find);
    }
}

return new class extends PluginV3 implements PostAnalyzeNodeCapability, FinalizeProcessCapability {
    public static function getPostAnalyzeNodeVisitorClassName(): string
    {
        return CallRows::class;
    }

    public function finalizeProcess(CodeBase $code_base): void
    {
        foreach ($code_base->getUserDefinedClassMap() as $class) {
            $line = $class->getContext()->getLineNumberStart();
            print_declaration($class, 'class', $line, $line, []);
        }
    }
};

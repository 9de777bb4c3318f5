// C#, through Roslyn. It takes a package's folder and that of the reference assemblies. `__init__.py` gives the rows.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var root = args[0];
var options = new CSharpParseOptions(LanguageVersion.Preview, preprocessorSymbols: args[2..]);
var trees = Directory.GetFiles(root, "*.cs", SearchOption.AllDirectories)
    .Select(file => CSharpSyntaxTree.ParseText(File.ReadAllText(file), options, Path.GetRelativePath(root, file))).ToList();
var usualUsings = "System System.Collections.Generic System.IO System.Linq System.Threading System.Threading.Tasks";
var implicitUsings = CSharpSyntaxTree.ParseText(string.Concat(usualUsings.Split(' ').Select(it => $"global using {it};")), options);
var references = Directory.GetFiles(args[1], "*.dll").Select(file => MetadataReference.CreateFromFile(file));
var compilation = CSharpCompilation.Create("package", trees.Append(implicitUsings), references,
    new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, allowUnsafe: true));

foreach (var tree in trees)
{
    var model = compilation.GetSemanticModel(tree);
    Print("file", tree.FilePath);
    foreach (var left in tree.GetRoot().DescendantTrivia().Where(it => it.IsKind(SyntaxKind.DisabledTextTrivia)))
    {
        Print("unseen", tree.FilePath, FirstLine(left.GetLocation()), LastLine(left.GetLocation()));
    }
    foreach (var node in tree.GetRoot().DescendantNodes())
    {
        Declare(model, node);
        Call(model, node);
    }
}

static void Print(params object[] row) => Console.WriteLine(JsonSerializer.Serialize(row));

static int FirstLine(Location place) => place.GetLineSpan().StartLinePosition.Line + 1;

static int LastLine(Location place) => place.GetLineSpan().EndLinePosition.Line + 1;

static string Group(ISymbol symbol) => symbol switch
{
    null or IMethodSymbol { MethodKind: MethodKind.DelegateInvoke } => "",
    IMethodSymbol { MethodKind: MethodKind.Constructor } => Group(symbol.ContainingType),
    IMethodSymbol { ReducedFrom: { } whole } => Group(whole),
    INamedTypeSymbol => symbol.OriginalDefinition.ToDisplayString(),
    _ => $"{symbol.ContainingSymbol.OriginalDefinition.ToDisplayString()}.{symbol.Name}",
};

static IEnumerable<string> Overridden(ISymbol symbol)
{
    if (symbol is not IMethodSymbol method) return [];
    var implemented = method.ContainingType.AllInterfaces.SelectMany(it => it.GetMembers())
        .Where(it => SymbolEqualityComparer.Default.Equals(method.ContainingType.FindImplementationForInterfaceMember(it), method));
    return implemented.Append(method.OverriddenMethod).Where(it => it != null).Select(Group);
}

static void Declare(SemanticModel model, SyntaxNode node)
{
    var kind = node switch
    {
        BaseTypeDeclarationSyntax => "class",
        MethodDeclarationSyntax or ConstructorDeclarationSyntax or LocalFunctionStatementSyntax => "method",
        BaseMethodDeclarationSyntax or BasePropertyDeclarationSyntax => "implicit",
        _ => null,
    };
    // A property with no code of its own is a field, whose initial value is the class's business.
    var isField = node is PropertyDeclarationSyntax { AccessorList: { } list } && list.Accessors.All(it => it.Body is null && it.ExpressionBody is null);
    if (kind is null || isField || model.GetDeclaredSymbol(node) is not { } symbol) return;
    var name = node is ConstructorDeclarationSyntax ? symbol.ContainingType.Name : symbol.Name.Split('.').Last();
    var named = symbol.Locations.FirstOrDefault(it => it.SourceTree == node.SyntaxTree && node.Span.Contains(it.SourceSpan));
    var place = node.GetLocation();
    Print("declaration", node.SyntaxTree.FilePath, name, kind, FirstLine(named ?? place), FirstLine(place), LastLine(place), Group(symbol), Overridden(symbol));
}

static void Call(SemanticModel model, SyntaxNode node)
{
    (SyntaxNode named, string form) = node switch
    {
        InvocationExpressionSyntax { Expression: MemberAccessExpressionSyntax access } => (access.Name, "receiver"),
        InvocationExpressionSyntax { Expression: MemberBindingExpressionSyntax binding } => (binding.Name, "receiver"),
        InvocationExpressionSyntax call => (call.Expression, "plain"),
        ObjectCreationExpressionSyntax creation => (creation.Type, "constructor"),
        ImplicitObjectCreationExpressionSyntax or ConstructorInitializerSyntax or PrimaryConstructorBaseTypeSyntax => (node, "constructor"),
        SimpleNameSyntax or AttributeSyntax => (node, "mention"),
        _ => ((SyntaxNode)null, ""),
    };
    if (named is null) return;
    var target = model.GetSymbolInfo(node).Symbol as IMethodSymbol;
    var written = named is SimpleNameSyntax simple ? simple.Identifier.Text : "";
    var name = form == "constructor" ? target?.ContainingType.Name ?? written : written;
    Print("call", node.SyntaxTree.FilePath, FirstLine(named.GetLocation()), name, form, Group(target));
}

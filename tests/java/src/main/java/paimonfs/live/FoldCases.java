package paimonfs.live;

import paimonfs.Arguments;

public final class FoldCases {
    public static void run(Arguments arguments) throws Exception {}
}
